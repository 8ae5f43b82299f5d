// Each thread takes the CRC-32 of a message, through a table in shared memory.
extern "C" __global__ void crc_table(int n, int words, const unsigned* entries,
                                     const unsigned* messages, unsigned* checksums) {
  __shared__ unsigned table[256];
  table[threadIdx.x] = entries[threadIdx.x];
  __syncthreads();
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned crc = ~0u;
  for (int word = 0; word < words; ++word) {
    crc ^= messages[word * n + i];
    for (int byte = 0; byte < 4; ++byte) {
      crc = table[crc & 255] ^ (crc >> 8);
    }
  }
  checksums[i] = ~crc;
}
