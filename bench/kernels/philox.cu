// The counter-based generator Philox4x32-10 of Salmon et al., summing each thread's numbers.
extern "C" __global__ void philox(int draws, unsigned seed, unsigned* sums) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned sum = 0;
  for (int draw = 0; draw < draws; ++draw) {
    unsigned a = draw;
    unsigned b = 0;
    unsigned c = i;
    unsigned d = 0;
#pragma unroll
    for (unsigned pass = 0; pass < 10; ++pass) {
      const unsigned nextA = __umulhi(0xcd9e8d57u, c) ^ b ^ (seed + pass * 0x9e3779b9u);
      const unsigned nextC = __umulhi(0xd2511f53u, a) ^ d ^ (pass * 0xbb67ae85u);
      b = 0xcd9e8d57u * c;
      d = 0xd2511f53u * a;
      a = nextA;
      c = nextC;
    }
    sum += a + b + c + d;
  }
  sums[i] = sum;
}
