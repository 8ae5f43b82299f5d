extern "C" __global__ void mandelbrot(int n, int limit, int* escapes) {
  const int column = blockIdx.x * blockDim.x + threadIdx.x;
  const int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (column >= n || row >= n) {
    return;
  }
  const float real = -2.0f + column * (3.0f / n);
  const float imaginary = -1.5f + row * (3.0f / n);
  float x = 0;
  float y = 0;
  int steps = 0;
  while (steps < limit && x * x + y * y <= 4.0f) {
    const float nextX = x * x - y * y + real;
    y = 2.0f * x * y + imaginary;
    x = nextX;
    ++steps;
  }
  escapes[row * n + column] = steps;
}
