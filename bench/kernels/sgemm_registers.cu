// 256 threads compute a 64 by 64 tile, each 4 by 4 of it in registers.
extern "C" __global__ void sgemm_registers(int n, const float* a, const float* b, float* c) {
  __shared__ float aTile[16][64];
  __shared__ float bTile[16][64];
  const int x = threadIdx.x % 16;
  const int y = threadIdx.x / 16;
  const int top = blockIdx.y * 64;
  const int left = blockIdx.x * 64;
  float sums[4][4] = {{0}};
  for (int first = 0; first < n; first += 16) {
#pragma unroll
    for (int part = 0; part < 4; ++part) {
      aTile[x][y + 16 * part] = a[(top + y + 16 * part) * n + first + x];
      const int k = threadIdx.x / 64 + 4 * part;
      bTile[k][threadIdx.x % 64] = b[(first + k) * n + left + threadIdx.x % 64];
    }
    __syncthreads();
    for (int k = 0; k < 16; ++k) {
#pragma unroll
      for (int i = 0; i < 4; ++i) {
#pragma unroll
        for (int j = 0; j < 4; ++j) {
          sums[i][j] += aTile[k][4 * y + i] * bTile[k][4 * x + j];
        }
      }
    }
    __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < 4; ++i) {
#pragma unroll
    for (int j = 0; j < 4; ++j) {
      c[(top + 4 * y + i) * n + left + 4 * x + j] = sums[i][j];
    }
  }
}
