// With separate compilation, this is a unit of its own.
__constant__ int factor;

__device__ int scaled(int value) { return factor * value; }
