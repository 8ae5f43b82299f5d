#define TILE 32

extern "C" __global__ void sgemm_tiled(int n, const float* a, const float* b, float* c) {
  __shared__ float aTile[TILE][TILE];
  __shared__ float bTile[TILE][TILE];
  const int x = threadIdx.x;
  const int y = threadIdx.y;
  const int column = blockIdx.x * blockDim.x + x;
  const int row = blockIdx.y * blockDim.y + y;
  float sum = 0;
  for (int first = 0; first < n; first += TILE) {
    aTile[y][x] = a[row * n + first + x];
    bTile[y][x] = b[(first + y) * n + column];
    __syncthreads();
#pragma unroll
    for (int k = 0; k < TILE; ++k) {
      sum += aTile[y][k] * bTile[k][x];
    }
    __syncthreads();
  }
  c[row * n + column] = sum;
}
