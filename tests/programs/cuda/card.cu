// What programs ask of a discrete card's memory and queues. Usage: card CASE [NUMBER]
#include <cuda.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdint>
#include <map>
#include <numeric>
#include <string>
#include <vector>

#include "check.cuh"

namespace {

constexpr size_t kMebibyte = size_t{1} << 20;
constexpr size_t kGibibyte = size_t{1} << 30;
constexpr unsigned kThreads = 256;

template <typename T>
T* onDevice(size_t count) {
  T* elements = nullptr;
  SUCCEED(cudaMalloc(&elements, count * sizeof(T)));
  return elements;
}

template <typename T>
std::vector<T> fetched(const T* elements, size_t count) {
  std::vector<T> copy(count);
  SUCCEED(cudaMemcpy(copy.data(), elements, count * sizeof(T), cudaMemcpyDefault));
  return copy;
}

template <typename T>
T* storedOnDevice(const T& value) {
  T* copy = onDevice<T>(1);
  SUCCEED(cudaMemcpy(static_cast<void*>(copy), static_cast<const void*>(&value), sizeof(T),
                     cudaMemcpyDefault));
  return copy;
}

__global__ void storeOwnAddress(uintptr_t* word) { *word = reinterpret_cast<uintptr_t>(word); }

void addresses(size_t /*unused*/) {
  for (const size_t count : {size_t{1}, 5 * kMebibyte}) {
    auto* words = onDevice<uintptr_t>(count);
    const auto address = reinterpret_cast<uintptr_t>(words);
    EXPECT(address >> 47 == 0 && address >> 32 != 0);
    EXPECT(address % (count > 1 ? 2 * kMebibyte : 512) == 0);
    storeOwnAddress<<<1, 1>>>(words + count - 1);
    EXPECT(fetched(words + count - 1, 1)[0] == address + (count - 1) * sizeof *words);
  }
}

/// A thread has five words, so that at some thread a seam falls between two constant offsets.
constexpr unsigned kRun = 5;

__device__ void numberRun(unsigned* words, size_t first, unsigned* wrong) {
  const size_t start = first + size_t{blockIdx.x * kThreads + threadIdx.x} * kRun;
  volatile unsigned* own = words + start;
#pragma unroll
  for (unsigned index = 0; index < kRun; ++index) {
    own[index] = start + index;
  }
#pragma unroll
  for (unsigned index = 0; index < kRun; ++index) {
    if (own[index] != static_cast<unsigned>(start + index)) {
      atomicAdd(wrong, 1);
    }
  }
}

__global__ void numberWords(unsigned* words, size_t first, unsigned* wrong) {
  numberRun(words, first, wrong);
}

__global__ void numberWordsIndirectly(unsigned* const* words, size_t first, unsigned* wrong) {
  numberRun(*words, first, wrong);
}

/// Kernels write and read `reach` bytes to either side of the mark, and the host reads them.
void expectWholeAround(unsigned* words, size_t mark, size_t reach) {
  const size_t first = (mark - reach) / sizeof *words;
  const unsigned blocks = 2 * reach / sizeof *words / kRun / kThreads;
  std::vector<unsigned> expected(size_t{blocks} * kThreads * kRun);
  std::iota(expected.begin(), expected.end(), first);
  auto* wrong = managed<unsigned>(1);
  unsigned* const* indirect = storedOnDevice(words);
  for (const bool direct : {true, false}) {
    SUCCEED(cudaMemset(words + first, 0xEE, 2 * reach));
    if (direct) {
      numberWords<<<blocks, kThreads>>>(words, first, wrong);
    } else {
      numberWordsIndirectly<<<blocks, kThreads>>>(indirect, first, wrong);
    }
    EXPECT(fetched(words + first, expected.size()) == expected);
    EXPECT(*wrong == 0);
  }
}

/// Drivers' limits are 2 and 4 GiB, or a little less.
void expectWholeAroundLimits(unsigned* words) {
  expectWholeAround(words, 2 * kGibibyte, 8 * kMebibyte);
  expectWholeAround(words, 4 * kGibibyte, 12 * kMebibyte);
  expectWholeAround(words, 5 * kGibibyte / 2, 8 * kMebibyte);
}

void huge(size_t /*unused*/) {
  auto* words = onDevice<unsigned>(5 * kGibibyte / sizeof(unsigned));
  expectWholeAroundLimits(words);
  SUCCEED(cudaFree(words));
}

void hugePinned(size_t /*unused*/) {
  unsigned* words = nullptr;
  SUCCEED(cudaMallocHost(&words, 4 * kGibibyte + 16 * kMebibyte));
  expectWholeAroundLimits(words);
  EXPECT(words[kGibibyte] == kGibibyte);
  SUCCEED(cudaFreeHost(words));
}

void mapped(size_t /*unused*/) {
  SUCCEED(cudaFree(nullptr));
  constexpr size_t kPiece = 2 * kMebibyte;
  constexpr size_t kReserved = 32 * kGibibyte;
  const CUmemAllocationProp kind{.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                 .location = {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
  const CUmemAccessDesc access{kind.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  CUdeviceptr base = 0;
  EXPECT(cuMemAddressReserve(&base, kReserved, kGibibyte, 0, 0) == CUDA_SUCCESS);
  EXPECT(base % kGibibyte == 0 && base >> 47 == 0);
  // The second round finds other memory at the same addresses.
  for (int round = 0; round < 2; ++round) {
    for (const size_t place : {2, 0, 1, 3}) {
      CUmemGenericAllocationHandle memory = 0;
      EXPECT(cuMemCreate(&memory, kPiece, &kind, 0) == CUDA_SUCCESS);
      EXPECT(cuMemMap(base + place * kPiece, kPiece, 0, memory, 0) == CUDA_SUCCESS);
      EXPECT(cuMemRelease(memory) == CUDA_SUCCESS);
    }
    EXPECT(cuMemSetAccess(base, 4 * kPiece, &access, 1) == CUDA_SUCCESS);
    expectWholeAround(reinterpret_cast<unsigned*>(base), 2 * kPiece, 2 * kPiece);
    EXPECT(cuMemUnmap(base, 4 * kPiece) == CUDA_SUCCESS);
  }
  EXPECT(cuMemAddressFree(base, kReserved) == CUDA_SUCCESS);
}

/// Prints the free and the total MiB.
void budget(size_t /*unused*/) {
  size_t free = 0;
  size_t total = 0;
  SUCCEED(cudaMemGetInfo(&free, &total));
  std::printf("%zu %zu\n", free / kMebibyte, total / kMebibyte);
  void* memory = nullptr;
  EXPECT(cudaMalloc(&memory, free + 128 * kMebibyte) == cudaErrorMemoryAllocation);
  cudaGetLastError();
  char* all = onDevice<char>(free);
  SUCCEED(cudaMemset(all + free - 1, 7, 1));
  EXPECT(fetched(all + free - 1, 1)[0] == 7);
  SUCCEED(cudaFree(all));
  size_t after = 0;
  SUCCEED(cudaMemGetInfo(&after, &total));
  EXPECT(after + 64 * kMebibyte > free);
}

__global__ void addTo(unsigned* words, unsigned term) {
  words[blockIdx.x * kThreads + threadIdx.x] += term;
}

/// Each way in which the host may look at memory that kernels have had on the card.
void prefetched(size_t /*unused*/) {
  static constexpr size_t kWords = kMebibyte;
  static auto* words = managed<unsigned>(kWords);
  static unsigned sum = 0;
  const auto addOnCard = [] {
    SUCCEED(cudaMemPrefetchAsync(words, kWords * sizeof *words, {cudaMemLocationTypeDevice, 0}, 0));
    for (const unsigned term : {1, 2}) {
      addTo<<<kWords / kThreads, kThreads>>>(words, term);
      sum += term;
    }
  };
  static const auto allRight = [](const unsigned* start) {
    return std::all_of(start, start + kWords, [](unsigned word) { return word == sum; });
  };

  addOnCard();
  finishKernels();
  std::FILE* file = std::tmpfile();
  EXPECT(write(fileno(file), words, kWords * sizeof *words) == kWords * sizeof *words);
  EXPECT(allRight(words));

  addOnCard();
  EXPECT(allRight(fetched(words, kWords).data()));

  addOnCard();
  SUCCEED(cudaLaunchHostFunc(nullptr, [](void* /*unused*/) { EXPECT(allRight(words)); }, nullptr));
  finishKernels();

  // With no call between, and with a handler of the program's own.
  std::signal(SIGSEGV, [](int /*signal*/) { _exit(3); });
  addOnCard();
  while (static_cast<volatile unsigned*>(words)[kWords - 1] != sum) {
    usleep(1000);
  }
  finishKernels();
  EXPECT(allRight(words));

  addOnCard();
  SUCCEED(cudaFree(words));

  // And as it exits, with work outstanding.
  words = managed<unsigned>(kWords);
  sum = 0;
  std::atexit([] { _exit(allRight(words) ? 0 : 4); });
  addOnCard();
}

__host__ __device__ unsigned scrambled(unsigned value, unsigned rounds) {
  for (unsigned round = 0; round < rounds; ++round) {
    value = (value ^ value >> 15) * 0x2C1B3C6D + round;
  }
  return value;
}

__global__ void scramble(unsigned* words, unsigned rounds) {
  const unsigned index = (blockIdx.y * gridDim.x + blockIdx.x) * kThreads + threadIdx.x;
  words[index] = scrambled(words[index] + index, rounds);
}

double secondsToScramble(dim3 grid, unsigned rounds) {
  const size_t count = size_t{grid.x} * grid.y * kThreads;
  auto* words = onDevice<unsigned>(count);
  SUCCEED(cudaMemset(words, 0, count * sizeof *words));
  const auto start = std::chrono::steady_clock::now();
  scramble<<<grid, kThreads>>>(words, rounds);
  finishKernels();
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  // Each block has run, and only once.
  const std::vector<unsigned> results = fetched(words, count);
  for (size_t index = 0; index < count; index += kThreads + (index % kThreads == 0 ? 7 : -7)) {
    EXPECT(results[index] == scrambled(index, rounds));
  }
  SUCCEED(cudaFree(words));
  return time.count();
}

/// One grid that takes at least so many seconds, of a kernel that has been quick before.
void longGrid(size_t seconds) {
  const dim3 grid(300, 100);
  secondsToScramble(grid, 1);
  unsigned rounds = 200;
  for (double time = 0; (time = secondsToScramble(grid, rounds)) < seconds;) {
    rounds *= std::clamp(1.3 * seconds / time, 2.0, 1000.0);
  }
}

/// One block that no cut can shorten. Prints its error, and that of a copy after it.
void longBlock(size_t rounds) {
  auto* words = onDevice<unsigned>(kThreads);
  scramble<<<1, kThreads>>>(words, rounds);
  std::puts(cudaGetErrorName(cudaDeviceSynchronize()));
  unsigned word = 0;
  std::puts(cudaGetErrorName(cudaMemcpy(&word, words, sizeof word, cudaMemcpyDefault)));
}

/// One stream computes while another copies.
void streams(size_t /*unused*/) {
  constexpr size_t kWords = 4 * kMebibyte;
  constexpr unsigned kLaunches = 400;
  cudaStream_t computing = nullptr;
  cudaStream_t copying = nullptr;
  SUCCEED(cudaStreamCreate(&computing));
  SUCCEED(cudaStreamCreate(&copying));
  auto* sums = onDevice<unsigned>(64 * kThreads);
  auto* cargo = onDevice<unsigned>(kWords);
  unsigned* pinned = nullptr;
  SUCCEED(cudaMallocHost(&pinned, kWords * sizeof *pinned));
  std::fill_n(pinned, kWords, 5);
  SUCCEED(cudaMemset(sums, 0, 64 * kThreads * sizeof *sums));
  for (unsigned launch = 0; launch < kLaunches; ++launch) {
    addTo<<<64, kThreads, 0, computing>>>(sums, 1);
    if (launch % 100 == 0) {
      SUCCEED(cudaMemcpyAsync(cargo, pinned, kWords * sizeof *cargo, cudaMemcpyDefault, copying));
      addTo<<<1, kThreads, 0, copying>>>(cargo + kWords - kThreads, 1);
      SUCCEED(cudaMemcpyAsync(pinned, cargo, kWords * sizeof *cargo, cudaMemcpyDefault, copying));
    }
  }
  finishKernels();
  EXPECT(fetched(sums, 64 * kThreads) == std::vector(64 * kThreads, kLaunches));
  EXPECT(pinned[0] == 5 && pinned[kWords - 1] == 9);
}

struct Node {
  unsigned value;
  Node* next;
};

__device__ Node* list;

__device__ __noinline__ unsigned fibonacci(unsigned n) {
  return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

__global__ void recurse(unsigned* const* words, size_t stride) {
  unsigned& word = (*words)[threadIdx.x * stride];
  word = fibonacci(word);
}

/// Two of these take turns at one counter.
__global__ void recurseInTurns(volatile unsigned* counter, unsigned side) {
  for (unsigned turn = side; turn < 6; turn += 2) {
    while (counter[0] != turn) {
    }
    counter[1] = counter[1] + fibonacci(counter[0]);
    __threadfence();
    counter[0] = turn + 1;
  }
}

__global__ void buildList(unsigned length) {
  for (unsigned value = 1; value <= length; ++value) {
    list = new Node{value, list};
  }
}

__global__ void sumList(unsigned* sum) {
  *sum = 0;
  for (const Node* node = list; node != nullptr; node = node->next) {
    *sum += node->value;
  }
}

/// Kernels that no shader can be, between others that are.
void mixed(size_t /*unused*/) {
  constexpr size_t kWords = 3 * kMebibyte;
  constexpr size_t kStride = kWords / 5;
  auto* words = onDevice<unsigned>(kWords);
  unsigned* const* indirect = storedOnDevice(words);
  SUCCEED(cudaMemset(words, 0, kWords * sizeof *words));
  addTo<<<kWords / kThreads, kThreads>>>(words, 5);
  recurse<<<1, 3>>>(indirect, kStride);
  addTo<<<kWords / kThreads, kThreads>>>(words, 2);
  recurse<<<1, 2>>>(indirect, kStride);
  std::vector<unsigned> expected(kWords, 7);
  expected[0] = expected[kStride] = 13;
  EXPECT(fetched(words, kWords) == expected);

  buildList<<<1, 1>>>(100);
  sumList<<<1, 1>>>(words);
  EXPECT(fetched(words, 1)[0] == 5050);

  std::vector<unsigned> own(kThreads, 1);
  SUCCEED(cudaHostRegister(own.data(), kThreads * sizeof(unsigned), cudaHostRegisterMapped));
  unsigned* registered = nullptr;
  SUCCEED(cudaHostGetDevicePointer(&registered, own.data(), 0));
  addTo<<<1, kThreads>>>(registered, 2);
  finishKernels();
  EXPECT(own == std::vector(kThreads, 3U));
}

/// Kernels that no shader can be, and that wait for each other.
void together(size_t /*unused*/) {
  auto* counter = onDevice<unsigned>(kThreads);
  SUCCEED(cudaMemset(counter, 0, kThreads * sizeof *counter));
  for (const unsigned side : {0, 1}) {
    cudaStream_t stream = nullptr;
    SUCCEED(cudaStreamCreate(&stream));
    recurseInTurns<<<1, 1, 0, stream>>>(counter, side);
  }
  addTo<<<1, kThreads>>>(counter, 100);
  EXPECT(fetched(counter, 3) == (std::vector{106U, 112U, 100U}));
}

}  // namespace

int main(int count, char** arguments) {
  const std::map<std::string, void (*)(size_t)> cases{
      {"addresses", addresses},    {"huge", huge},
      {"huge-pinned", hugePinned}, {"mapped", mapped},
      {"budget", budget},          {"prefetched", prefetched},
      {"long-grid", longGrid},     {"long-block", longBlock},
      {"streams", streams},        {"mixed", mixed},
      {"together", together}};
  EXPECT(count > 1 && cases.contains(arguments[1]));
  cases.at(arguments[1])(count > 2 ? std::stoul(arguments[2]) : 0);
}
