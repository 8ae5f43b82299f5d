// What is particular to a card whose streams run side by side. Usage: device CASE
#include <cooperative_groups.h>
#include <cuda.h>
#include <mma.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <map>
#include <numeric>
#include <string>
#include <vector>

#include "../programs/cuda/check.cuh"

extern __shared__ unsigned dynamicWords[];

namespace {

constexpr size_t kMebibyte = size_t{1} << 20;
constexpr unsigned kThreads = 128;

template <typename T>
T* zeroed(size_t count) {
  T* elements = nullptr;
  SUCCEED(cudaMalloc(&elements, count * sizeof(T)));
  SUCCEED(cudaMemset(static_cast<void*>(elements), 0, count * sizeof(T)));
  finishKernels();
  return elements;
}

template <typename T>
std::vector<T> onHost(const T* elements, size_t count) {
  std::vector<T> copy(count);
  SUCCEED(cudaMemcpy(copy.data(), elements, count * sizeof(T), cudaMemcpyDefault));
  return copy;
}

cudaStream_t newStream() {
  cudaStream_t stream = nullptr;
  SUCCEED(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}

unsigned multiprocessors() {
  int count = 0;
  SUCCEED(cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, 0));
  return count;
}

/// Every phase of both ends, and lengths around those at which the kernel changes its shape.
void transfers() {
  constexpr size_t kBytes = 40'000;
  std::vector<uint8_t> source(kBytes);
  std::ranges::generate(source, [n = 1U]() mutable { return (n *= 69069) >> 24; });
  auto* from = zeroed<uint8_t>(kBytes);
  SUCCEED(cudaMemcpy(from, source.data(), kBytes, cudaMemcpyDefault));
  std::vector<size_t> lengths(35);
  std::iota(lengths.begin(), lengths.end(), 1);
  lengths.insert(lengths.end(), {4095, 4096, 4113, 16'401});
  std::vector<uint8_t> expected(kMebibyte);
  auto* to = zeroed<uint8_t>(expected.size());
  size_t place = 0;
  for (size_t phase = 0; phase < 16; ++phase) {
    for (const size_t length : lengths) {
      place = (place + 16) / 16 * 16 + phase;
      const size_t start = (phase * 7 + length) % 16;
      SUCCEED(cudaMemcpyAsync(to + place, from + start, length, cudaMemcpyDefault));
      std::copy_n(&source[start], length, &expected[place]);
      place += length + 1;
      SUCCEED(cudaMemsetAsync(to + place, static_cast<int>(length), length));
      std::fill_n(&expected[place], length, length);
      place += length;
    }
  }
  EXPECT(onHost(to, expected.size()) == expected);

  // More rows than one dispatch takes.
  constexpr size_t kRows = 12'000;
  SUCCEED(cudaMemcpy2D(to, 5, from, 3, 2, kRows, cudaMemcpyDefault));
  for (size_t row = 0; row < kRows; ++row) {
    std::copy_n(&source[3 * row], 2, &expected[5 * row]);
  }
  EXPECT(onHost(to, expected.size()) == expected);
}

/// The two directions have an engine each, which keep no order between them.
void largeCopies() {
  constexpr size_t kWords = 3 * kMebibyte;
  auto* words = zeroed<unsigned>(kWords);
  unsigned* pinned = nullptr;
  SUCCEED(cudaMallocHost(&pinned, 3 * kWords * sizeof *pinned));
  std::iota(pinned, pinned + 3 * kWords, 0);
  const auto copy = [](unsigned* to, const unsigned* from) {
    SUCCEED(cudaMemcpyAsync(to, from, kWords * sizeof *to, cudaMemcpyDefault));
  };
  copy(words, pinned);
  copy(pinned + 2 * kWords, words);
  copy(words, pinned + kWords);
  copy(pinned, words);
  finishKernels();
  EXPECT(pinned[kWords - 1] == 2 * kWords - 1 && pinned[3 * kWords - 1] == kWords - 1);
}

/// Holds `words` of shared memory until so many blocks, of any grids, have arrived.
__global__ void meet(unsigned* arrivals, unsigned expected, unsigned words, unsigned* wrong) {
  __shared__ unsigned mark;
  if (threadIdx.x == 0) {
    mark = atomicAdd(arrivals + 1, 1) << 20;
  }
  __syncthreads();
  for (unsigned i = threadIdx.x; i < words; i += blockDim.x) {
    dynamicWords[i] = mark + i;
  }
  __syncthreads();
  if (threadIdx.x == 0) {
    atomicAdd(arrivals, 1);
    while (atomicAdd(arrivals, 0) < expected) {
    }
  }
  __syncthreads();
  for (unsigned i = threadIdx.x; i < words; i += blockDim.x) {
    if (dynamicWords[words - 1 - i] != mark + words - 1 - i) {
      atomicAdd(wrong, 1);
    }
  }
}

void meetInStreams(unsigned streams, unsigned blocks, unsigned expected, unsigned sharedBytes) {
  auto* words = zeroed<unsigned>(3);
  SUCCEED(cudaFuncSetAttribute(meet, cudaFuncAttributeMaxDynamicSharedMemorySize, sharedBytes));
  for (unsigned stream = 0; stream < streams; ++stream) {
    meet<<<blocks, kThreads, sharedBytes, newStream()>>>(words, expected, sharedBytes / 4,
                                                         words + 2);
  }
  finishKernels();
  EXPECT(onHost(words, 3) == (std::vector{streams * blocks, streams * blocks, 0U}));
}

void sideBySide() {
  meetInStreams(6, 1, 6, 1024);
  meetInStreams(20, 2, 0, 1024);  // more streams than queues
}

__global__ void store(volatile unsigned* word) { *word = 1; }

__global__ void await(const volatile unsigned* word) {
  while (*word == 0) {
  }
}

/// Holds back a stream, so that what is queued meanwhile reaches the card together.
class Hold {
 public:
  explicit Hold(cudaStream_t stream) {
    const auto wait = [](void* flag) { static_cast<std::atomic<bool>*>(flag)->wait(false); };
    SUCCEED(cudaLaunchHostFunc(stream, wait, released_));
  }

  void release() const {
    *released_ = true;
    released_->notify_all();
  }

 private:
  std::atomic<bool>* released_ = new std::atomic<bool>;
};

/// An event is reached though the kernel after it has not ended.
void events() {
  for (const unsigned flags : {cudaEventDefault, cudaEventDisableTiming}) {
    auto* words = zeroed<unsigned>(2);
    cudaEvent_t event = nullptr;
    SUCCEED(cudaEventCreateWithFlags(&event, flags));
    const cudaStream_t first = newStream();
    const cudaStream_t second = newStream();
    const Hold hold(first);
    store<<<1, 1, 0, first>>>(words);
    SUCCEED(cudaEventRecord(event, first));
    await<<<1, 1, 0, first>>>(words + 1);
    SUCCEED(cudaStreamWaitEvent(second, event));
    store<<<1, 1, 0, second>>>(words + 1);
    hold.release();
    finishKernels();
    EXPECT(onHost(words, 2) == std::vector(2, 1U));
  }
}

/// To either side of each size at which a kernel is compiled anew.
void sharedSizes() {
  for (const unsigned kibibytes : {48, 56, 60, 64, 1}) {
    meetInStreams(1, 3, 0, kibibytes * 1024 - 16);
    meetInStreams(1, 3, 0, kibibytes * 1024);
  }
}

void spilled() {
  meetInStreams(3, 1, 3, 80 << 10);
  meetInStreams(1, 12 * multiprocessors(), 0, 96 << 10);  // more than there is space for at once
}

/// Each thread keeps `kLive` values across the barriers.
template <unsigned kLive>
__global__ void rotate(unsigned* words, unsigned rounds) {
  const cooperative_groups::grid_group grid = cooperative_groups::this_grid();
  const unsigned own = grid.thread_rank();
  unsigned live[kLive];
#pragma unroll
  for (unsigned i = 0; i < kLive; ++i) {
    live[i] = static_cast<volatile unsigned*>(words)[own];
  }
  words[own] = own;
  for (unsigned round = 0; round < rounds; ++round) {
    grid.sync();
    const unsigned next = words[(own + blockDim.x) % grid.size()];
    grid.sync();
    words[own] = next;
#pragma unroll
    for (unsigned i = 0; i < kLive; ++i) {
      live[i] *= live[(i + 1) % kLive] + next;
    }
  }
#pragma unroll
  for (unsigned i = 0; i < kLive; ++i) {
    words[own] += live[i];  // all are 0
  }
}

/// Two grids in two streams, each as large as the card holds. Returns that size.
unsigned rotateFully(void (*kernel)(unsigned*, unsigned), unsigned threads) {
  int resident = 0;
  SUCCEED(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, kernel, threads, 0));
  const unsigned blocks = resident * multiprocessors();
  const unsigned count = blocks * threads;
  unsigned rounds = 2;
  std::vector<unsigned*> results{zeroed<unsigned>(count), zeroed<unsigned>(count)};
  for (unsigned*& words : results) {
    void* arguments[] = {static_cast<void*>(&words), &rounds};
    EXPECT(cudaLaunchCooperativeKernel(kernel, blocks + 1, threads, arguments) ==
           cudaErrorCooperativeLaunchTooLarge);
    cudaGetLastError();
    SUCCEED(cudaLaunchCooperativeKernel(kernel, blocks, threads, arguments, 0, newStream()));
  }
  finishKernels();
  std::vector<unsigned> expected(count);
  std::iota(expected.begin(), expected.end(), 0);
  std::ranges::rotate(expected, expected.begin() + rounds * threads % count);
  EXPECT(onHost(results[0], count) == expected && onHost(results[1], count) == expected);
  return blocks;
}

void cooperative() {
  EXPECT(rotateFully(rotate<1>, 256) > rotateFully(rotate<200>, 256));
  for (const unsigned threads : {32, 96, 1024}) {
    rotateFully(rotate<1>, threads);
  }
  rotateFully(rotate<200>, 192);
}

__global__ void takeFromHeap(size_t bytes, unsigned count, unsigned* taken) {
  for (unsigned i = 0; i < count; ++i) {
    if (auto* memory = static_cast<char*>(malloc(bytes))) {
      memory[0] = memory[bytes - 1] = 1;
      ++*taken;
    }
  }
}

unsigned takenFromHeap(size_t bytes, unsigned count) {
  auto* taken = zeroed<unsigned>(1);
  takeFromHeap<<<1, 1>>>(bytes, count, taken);
  return onHost(taken, 1)[0];
}

void heap() {
  EXPECT(takenFromHeap(64 * kMebibyte, 1) == 0);
  EXPECT(takenFromHeap(kMebibyte, 7) == 7);
  SUCCEED(cudaDeviceReset());
  SUCCEED(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 100 * kMebibyte));
  EXPECT(takenFromHeap(33 * kMebibyte, 3) == 3);
}

__global__ void addThrough(float* const* values, float term) {
  atomicAdd(&(*values)[threadIdx.x % 4], term);
}

__global__ void add(float* values, float term) { atomicAdd(&values[threadIdx.x % 4], term); }

/// Atomic sums of floats need another instruction across a bus.
void expectSumsAt(float* values) {
  auto* indirect = zeroed<float*>(1);
  SUCCEED(cudaMemcpy(static_cast<void*>(indirect), static_cast<void*>(&values), sizeof values,
                     cudaMemcpyDefault));
  SUCCEED(cudaMemsetAsync(values, 0, 4 * sizeof(float)));
  add<<<2, kThreads>>>(values, 1);
  addThrough<<<2, kThreads>>>(indirect, 2);
  auto* copy = zeroed<float>(4);
  SUCCEED(cudaMemcpyAsync(copy, values, 4 * sizeof(float), cudaMemcpyDefault));
  EXPECT(onHost(copy, 4) == std::vector(4, 1.5F * kThreads));
}

void hostMemory() {
  expectSumsAt(zeroed<float>(4));
  std::vector<float> own(8);
  for (int round = 0; round < 2; ++round) {
    SUCCEED(cudaHostRegister(&own[1], 4 * sizeof(float), cudaHostRegisterMapped));
    expectSumsAt(&own[1]);
    SUCCEED(cudaHostUnregister(&own[1]));
  }
  float* pinned = nullptr;
  SUCCEED(cudaMallocHost(&pinned, 4 * sizeof(float)));
  expectSumsAt(pinned);
  expectSumsAt(managed<float>(4));
  auto* large = managed<float>(kMebibyte);
  SUCCEED(cudaMemPrefetchAsync(large + 5, kMebibyte, {cudaMemLocationTypeDevice, 0}, 0));
  expectSumsAt(large + 5);
  EXPECT(large[5] == 1.5F * kThreads);
  SUCCEED(cudaFree(large));
  expectSumsAt(zeroed<float>(4));
}

float* mappedFromSecondDevice() {
  constexpr size_t kBytes = 2 * kMebibyte;
  const CUmemAllocationProp kind{.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                 .location = {CU_MEM_LOCATION_TYPE_DEVICE, 1}};
  const CUmemAccessDesc access{{CU_MEM_LOCATION_TYPE_DEVICE, 0},
                               CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  CUdeviceptr address = 0;
  CUmemGenericAllocationHandle memory = 0;
  EXPECT(cuMemAddressReserve(&address, kBytes, 0, 0, 0) == CUDA_SUCCESS);
  EXPECT(cuMemCreate(&memory, kBytes, &kind, 0) == CUDA_SUCCESS);
  EXPECT(cuMemMap(address, kBytes, 0, memory, 0) == CUDA_SUCCESS);
  EXPECT(cuMemSetAccess(address, kBytes, &access, 1) == CUDA_SUCCESS);
  return reinterpret_cast<float*>(address);
}

size_t freeBytes() {
  size_t free = 0;
  size_t total = 0;
  SUCCEED(cudaMemGetInfo(&free, &total));
  return free;
}

/// Prints whether the two devices have their own memory.
void peers() {
  const size_t before = freeBytes();
  SUCCEED(cudaSetDevice(1));
  float* theirs = nullptr;
  SUCCEED(cudaMalloc(&theirs, 512 * kMebibyte));
  SUCCEED(cudaSetDevice(0));
  std::puts(freeBytes() + 256 * kMebibyte > before ? "apart" : "shared");

  SUCCEED(cudaDeviceEnablePeerAccess(1, 0));
  expectSumsAt(theirs);
  expectSumsAt(mappedFromSecondDevice());

  std::vector<float> values(kMebibyte);
  std::iota(values.begin(), values.end(), 0);
  const size_t bytes = values.size() * sizeof(float);
  auto* ours = zeroed<float>(values.size());
  SUCCEED(cudaMemcpy(theirs, values.data(), bytes, cudaMemcpyDefault));
  SUCCEED(cudaMemcpyPeer(ours, 0, theirs, 1, bytes));
  EXPECT(onHost(ours, values.size()) == values);
}

__global__ void multiplyAll(half left, half right, float* products) {
  using namespace nvcuda::wmma;
  fragment<matrix_a, 16, 16, 16, half, row_major> a;
  fragment<matrix_b, 16, 16, 16, half, col_major> b;
  fragment<accumulator, 16, 16, 16, float> sums;
  fill_fragment(a, left);
  fill_fragment(b, right);
  fill_fragment(sums, 0);
  mma_sync(sums, a, b, sums);
  store_matrix_sync(products, sums, 16, mem_row_major);
}

/// Prints what a matrix product makes of subnormal halves.
void halves() {
  auto* products = zeroed<float>(256);
  const auto productsOf = [&](float left) {
    multiplyAll<<<1, 32>>>(left, 1024.0F, products);
    return onHost(products, 256);
  };
  EXPECT(productsOf(0x1p-14F) == std::vector(256, 1.0F));
  const std::vector<float> small = productsOf(0x1p-20F);
  EXPECT(small == std::vector(256, 0x1p-6F) || small == std::vector(256, 0.0F));
  std::puts(small[0] != 0 ? "kept" : "flushed");
}

__global__ void before(unsigned* word) { *word = 1; }
__global__ void guilty(unsigned* const* word) { **word = 2; }
__global__ void after(unsigned* word) { *word = 3; }
__global__ void neverLoaded(unsigned* word) { *word = 4; }

/// Prints the errors that follow.
void fault() {
  auto* word = zeroed<unsigned>(1);
  auto* null = zeroed<unsigned*>(1);
  const Hold hold(nullptr);
  before<<<1, 1>>>(word);
  guilty<<<1, 1>>>(null);
  after<<<1, 1>>>(word);
  hold.release();
  neverLoaded<<<1, 1>>>(word);
  std::puts(cudaGetErrorName(cudaDeviceSynchronize()));
  unsigned copy = 0;
  std::puts(cudaGetErrorName(cudaMemcpy(&copy, word, sizeof copy, cudaMemcpyDefault)));
}

}  // namespace

int main(int count, char** arguments) {
  const std::map<std::string, void (*)()> cases{{"transfers", transfers},
                                                {"large-copies", largeCopies},
                                                {"side-by-side", sideBySide},
                                                {"events", events},
                                                {"shared-sizes", sharedSizes},
                                                {"spilled", spilled},
                                                {"cooperative", cooperative},
                                                {"heap", heap},
                                                {"host-memory", hostMemory},
                                                {"peers", peers},
                                                {"halves", halves},
                                                {"fault", fault}};
  EXPECT(count == 2 && cases.contains(arguments[1]));
  cases.at(arguments[1])();
}
