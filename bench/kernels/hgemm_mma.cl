// OpenCL has no matrix instruction, so each work item computes the four sums that its lane holds.
kernel void hgemm_mma(int n, global const half* a, global const half* b, global float* c) {
  const int row = (int)get_group_id(1) * 16 + ((int)get_local_id(0) & 31) / 4;
  const int column = ((int)get_global_id(0) >> 5) * 8 + 2 * ((int)get_local_id(0) & 3);
  float sums[4] = {0};
  for (int k = 0; k < n; k += 8) {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const float8 products = vload_half8(0, a + (row + i / 2 * 8) * n + k) *
                              vload_half8(0, b + (column + i % 2) * n + k);
      sums[i] += dot(products.lo + products.hi, (float4)(1.0f));
    }
  }
  for (int i = 0; i < 4; ++i) {
    c[(row + i / 2 * 8) * n + column + i % 2] = sums[i];
  }
}
