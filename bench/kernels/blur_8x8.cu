// A 5 by 5 filter that repeats the picture's edges.
extern "C" __global__ void blur_8x8(int n, const float* weights, const float* in, float* out) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= n || y >= n) {
    return;
  }
  float sum = 0;
  for (int dy = -2; dy <= 2; ++dy) {
    for (int dx = -2; dx <= 2; ++dx) {
      const int column = min(max(x + dx, 0), n - 1);
      const int row = min(max(y + dy, 0), n - 1);
      sum += weights[(dy + 2) * 5 + dx + 2] * in[row * n + column];
    }
  }
  out[y * n + x] = sum;
}
