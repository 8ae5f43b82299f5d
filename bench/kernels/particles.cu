// An array of structs: particles fall, and bounce off the floor.
struct Particle {
  float x, y, z;
  float vx, vy, vz;
};

extern "C" __global__ void particles(int n, float dt, const struct Particle* in,
                                     struct Particle* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) {
    return;
  }
  struct Particle p = in[i];
  p.vy -= 9.8f * dt;
  if (p.y < 0.1f) {
    p.vy = 0.8f * fabsf(p.vy);
  }
  p.x += p.vx * dt;
  p.y += p.vy * dt;
  p.z += p.vz * dt;
  out[i] = p;
}
