// An ordinary CUDA program, which knows nothing of anywarp: it renders spheres of matte paint,
// metal and glass, a thread to a pixel.
//
// Usage: path_tracer OUTPUT.png [SAMPLES]
#include <png.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <vector>

constexpr int kWidth = 960;
constexpr int kHeight = 540;
constexpr int kBounces = 6;

struct Vector {
  float x, y, z;
};

__device__ Vector operator+(Vector a, Vector b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
__device__ Vector operator-(Vector a, Vector b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
__device__ Vector operator*(Vector a, Vector b) { return {a.x * b.x, a.y * b.y, a.z * b.z}; }
__device__ Vector operator*(Vector a, float s) { return {a.x * s, a.y * s, a.z * s}; }
__device__ float dot(Vector a, Vector b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
__device__ Vector unit(Vector a) { return a * rsqrtf(dot(a, a)); }

enum class Material { Checked, Matte, Metal, Glass };

struct Sphere {
  Vector centre;
  float radius;
  Vector colour;
  Material material;
};

__constant__ Sphere scene[] = {
    {{0, -200, 0}, 200, {0.8f, 0.8f, 0.8f}, Material::Checked},
    {{-2.2f, 0.99f, -0.4f}, 1, {0.85f, 0.2f, 0.15f}, Material::Matte},
    {{0, 1, 0}, 1, {1, 1, 1}, Material::Glass},
    {{2.2f, 0.99f, -0.4f}, 1, {0.9f, 0.75f, 0.4f}, Material::Metal},
    {{-1.2f, 0.34f, 1.6f}, 0.35f, {0.9f, 0.9f, 0.95f}, Material::Metal},
    {{1.1f, 0.29f, 1.8f}, 0.3f, {0.15f, 0.35f, 0.85f}, Material::Matte},
    {{2.6f, 0.23f, 1.3f}, 0.25f, {0.2f, 0.7f, 0.3f}, Material::Matte},
};

struct Random {
  unsigned state;

  /// In [0, 1).
  __device__ float next() {
    state = state * 747796405u + 2891336453u;
    const unsigned mixed = (state ^ state >> 15) * 0x2c1b3c6du;
    return (mixed >> 8) * 0x1p-24f;
  }

  __device__ Vector direction() {
    const float z = 2 * next() - 1;
    const float angle = 6.2831853f * next();
    const float radius = sqrtf(1 - z * z);
    return {radius * __cosf(angle), radius * __sinf(angle), z};
  }
};

/// The nearest sphere along a ray, or -1.
__device__ int intersect(Vector origin, Vector direction, float& distance) {
  constexpr float kClearance = 2e-3f;
  int nearest = -1;
  distance = 1e9f;
  for (int index = 0; index < sizeof scene / sizeof *scene; ++index) {
    const Vector toCentre = scene[index].centre - origin;
    const float along = dot(toCentre, direction);
    const float squared =
        along * along - dot(toCentre, toCentre) + scene[index].radius * scene[index].radius;
    if (squared > 0) {
      const float half = sqrtf(squared);
      const float hit = along - half > kClearance ? along - half : along + half;
      if (hit > kClearance && hit < distance) {
        distance = hit;
        nearest = index;
      }
    }
  }
  return nearest;
}

__device__ Vector reflect(Vector direction, Vector normal) {
  return direction - normal * (2 * dot(direction, normal));
}

__device__ Vector throughGlass(Vector direction, Vector normal, Random& random) {
  const bool entering = dot(direction, normal) < 0;
  const Vector facing = normal * (entering ? 1 : -1);
  const float ratio = entering ? 1 / 1.5f : 1.5f;
  const float cosine = -dot(direction, facing);
  const float squared = 1 - ratio * ratio * (1 - cosine * cosine);
  const float grazing = 1 - cosine;
  const float reflectance = 0.04f + 0.96f * grazing * grazing * grazing * grazing * grazing;
  if (squared < 0 || random.next() < reflectance) {
    return reflect(direction, facing);
  }
  return direction * ratio + facing * (ratio * cosine - sqrtf(squared));
}

__device__ Vector sky(Vector direction) {
  const float height = fmaxf(direction.y, 0);
  const float sun = fmaxf(dot(direction, {-0.5f, 0.75f, 0.43f}) - 0.8f, 0) * 12;
  return Vector{0.8f, 0.85f, 0.9f} * (1 - height) + Vector{0.2f, 0.35f, 0.7f} * height +
         Vector{1, 0.9f, 0.7f} * sun;
}

__device__ Vector trace(Vector origin, Vector direction, Random& random) {
  Vector filter{1, 1, 1};
  for (int bounce = 0; bounce < kBounces; ++bounce) {
    float distance;
    const int index = intersect(origin, direction, distance);
    if (index < 0) {
      return filter * sky(direction);
    }
    const Sphere& sphere = scene[index];
    origin = origin + direction * distance;
    const Vector normal = unit(origin - sphere.centre);
    const bool dark = sphere.material == Material::Checked &&
                      static_cast<int>(floorf(origin.x) + floorf(origin.z)) % 2 != 0;
    filter = filter * sphere.colour * (dark ? 0.3f : 1);
    if (sphere.material == Material::Glass) {
      direction = throughGlass(direction, normal, random);
    } else if (sphere.material == Material::Metal) {
      direction = reflect(direction, normal) + random.direction() * 0.03f;
    } else {
      direction = normal + random.direction() * 0.999f;
    }
    direction = unit(direction);
  }
  return {0, 0, 0};
}

__device__ unsigned char toByte(float light) { return 255 * sqrtf(__saturatef(light)); }

__global__ void render(uchar4* pixels, int samples) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= kWidth || y >= kHeight) {
    return;
  }
  const unsigned seed = (y * kWidth + x) * 2654435761u;
  Random random{(seed ^ seed >> 16) * 2246822519u};
  Vector light{0, 0, 0};
  for (int sample = 0; sample < samples; ++sample) {
    const float right = (x + random.next() - 0.5f * kWidth) / kWidth;
    const float up = (0.5f * kHeight - y - random.next()) / kWidth;
    light = light + trace({0, 1.9f, 7.5f}, unit({right, up - 0.15f, -1}), random);
  }
  light = light * (1.0f / samples);
  pixels[y * kWidth + x] = make_uchar4(toByte(light.x), toByte(light.y), toByte(light.z), 255);
}

void check(cudaError_t result) {
  if (result != cudaSuccess) {
    std::fprintf(stderr, "CUDA failed: %s\n", cudaGetErrorString(result));
    std::exit(1);
  }
}

double secondsToRender(uchar4* pixels, int samples) {
  const auto start = std::chrono::steady_clock::now();
  render<<<dim3((kWidth + 15) / 16, (kHeight + 15) / 16), dim3(16, 16)>>>(pixels, samples);
  check(cudaGetLastError());
  check(cudaDeviceSynchronize());
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

int main(int argc, char** argv) {
  const int samples = argc > 2 ? std::strtol(argv[2], nullptr, 10) : 256;
  if (argc < 2 || samples < 1) {
    std::fprintf(stderr, "usage: path_tracer OUTPUT.png [SAMPLES]\n");
    return 2;
  }
  cudaDeviceProp device;
  check(cudaGetDeviceProperties(&device, 0));
  std::vector<uchar4> picture(kWidth * kHeight);
  const size_t bytes = picture.size() * sizeof(uchar4);
  uchar4* pixels;
  check(cudaMalloc(&pixels, bytes));

  secondsToRender(pixels, 1);  // the first launch loads the kernel
  const double seconds = secondsToRender(pixels, samples);
  check(cudaMemcpy(picture.data(), pixels, bytes, cudaMemcpyDeviceToHost));
  check(cudaFree(pixels));

  png_image image{
      .version = PNG_IMAGE_VERSION, .width = kWidth, .height = kHeight, .format = PNG_FORMAT_RGBA};
  if (!png_image_write_to_file(&image, argv[1], 0, picture.data(), 0, nullptr)) {
    std::fprintf(stderr, "cannot write %s: %s\n", argv[1], image.message);
    return 1;
  }
  std::printf("%s traced %.1f million paths in %.2f s, and wrote %s\n", device.name,
              1e-6 * samples * picture.size(), seconds, argv[1]);
}
