// Each warp computes a 16 by 8 tile on tensor cores. `a` is by rows and `b` by columns, two halves
// to a word.
extern "C" __global__ void hgemm_mma(int n, const unsigned* a, const unsigned* b, float* c) {
  const int group = (threadIdx.x & 31) / 4;
  const int member = threadIdx.x & 3;
  const int row = blockIdx.y * 16 + group;
  const int left = ((blockIdx.x * blockDim.x + threadIdx.x) >> 5) * 8;
  const int words = n / 2;
  const unsigned* upper = a + row * words + member;
  const unsigned* lower = upper + 8 * words;
  const unsigned* column = b + (left + group) * words + member;
  float sums[4] = {0};
  for (int k = 0; k < words; k += 8) {
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(upper[k]), "r"(lower[k]), "r"(upper[k + 4]), "r"(lower[k + 4]), "r"(column[k]),
          "r"(column[k + 4]));
  }
  for (int i = 0; i < 4; ++i) {
    c[(row + i / 2 * 8) * n + left + 2 * member + i % 2] = sums[i];
  }
}
