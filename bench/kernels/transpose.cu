extern "C" __global__ void transpose(int n, const float* in, float* out) {
  __shared__ float tile[32][33];
  const int x = threadIdx.x;
  const int y = threadIdx.y;
  const int left = blockIdx.x * 32;
  const int top = blockIdx.y * 32;
  for (int j = 0; j < 32; j += 8) {
    tile[y + j][x] = in[(top + y + j) * n + left + x];
  }
  __syncthreads();
  for (int j = 0; j < 32; j += 8) {
    out[(left + y + j) * n + top + x] = tile[x][y + j];
  }
}
