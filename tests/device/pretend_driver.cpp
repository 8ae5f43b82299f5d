// A driver for GPUs that do not exist, built on device/gpu. They copy and fill, and run no kernels.
// They are harsher than a card: the host faults on their addresses, fresh memory holds garbage,
// nothing happens before a wait, and the regions of a command run backwards.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <functional>
#include <vector>

#include "device/gpu/gpu_driver.h"
#include "support/process_wide.h"
#include "support/sizes.h"

namespace anywarp::pretend {
namespace {

enum class Model : uint32_t { Forgetful, Crashing, Sound };

class Mapping {
 public:
  Mapping(uint64_t bytes, int protection)
      : start_(mmap(nullptr, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)),
        bytes_(bytes) {
    require(start_ != MAP_FAILED, "the host has memory");
  }
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping() { munmap(start_, bytes_); }

  std::byte* start() const { return static_cast<std::byte*>(start_); }

 private:
  void* start_;
  uint64_t bytes_;
};

class PretendBuffer : public gpu::Buffer {
 public:
  explicit PretendBuffer(uint64_t bytes, std::atomic<uint64_t>* usage = nullptr)
      : addresses_(bytes, PROT_NONE),
        contents_(bytes, PROT_READ | PROT_WRITE),
        bytes_(bytes),
        usage_(usage) {
    std::memset(contents_.start(), 0xA5, bytes);
    if (usage != nullptr) {
      *usage += bytes;
    }
  }
  PretendBuffer(const PretendBuffer&) = delete;
  PretendBuffer& operator=(const PretendBuffer&) = delete;
  ~PretendBuffer() override {
    if (usage_ != nullptr) {
      *usage_ -= bytes_;
    }
  }

  Address address() const override { return reinterpret_cast<Address>(addresses_.start()); }
  uint64_t size() const override { return bytes_; }
  std::byte* mapped() const override { return contents_.start(); }

 private:
  Mapping addresses_;
  Mapping contents_;
  uint64_t bytes_;
  std::atomic<uint64_t>* usage_;
};

class PretendChunk : public gpu::Chunk {
 public:
  /// Without a usage to count against, it is on the host.
  PretendChunk(uint64_t bytes, std::atomic<uint64_t>* usage)
      : buffer_(bytes, usage), onHost_(usage == nullptr) {}

  std::vector<gpu::Segment> segments() const override {
    return {{onHost_ ? reinterpret_cast<Address>(buffer_.mapped()) : buffer_.address(),
             buffer_.size(), &buffer_, 0, onHost_}};
  }

 private:
  PretendBuffer buffer_;
  bool onHost_;
};

class PretendRange : public gpu::AddressRange {
 public:
  PretendRange(uint64_t bytes, uint64_t alignment)
      : addresses_(bytes + alignment, PROT_NONE),
        start_(roundUp(reinterpret_cast<Address>(addresses_.start()), alignment)) {}

  Address start() const override { return start_; }

  std::vector<gpu::Segment> bind(Address address, uint64_t bytes, const gpu::Buffer& memory,
                                 uint64_t offset) override {
    return {{address, bytes, &memory, offset}};
  }

  void unbind(Address /*address*/, uint64_t /*bytes*/) override {}

 private:
  Mapping addresses_;
  Address start_;
};

std::byte* contentsOf(const gpu::Buffer& buffer, uint64_t offset, uint64_t bytes) {
  require(bytes != 0 && offset + bytes <= buffer.size(), "a region lies in its buffer");
  return buffer.mapped() + offset;
}

class PretendCommands : public gpu::CommandList {
 public:
  explicit PretendCommands(Model model) : model_(model) {}

  void copy(const gpu::Buffer& from, const gpu::Buffer& to,
            std::span<const gpu::CopyRegion> regions) override {
    record(regions, [&from, &to](const gpu::CopyRegion& region) {
      std::memcpy(contentsOf(to, region.to, region.bytes),
                  contentsOf(from, region.from, region.bytes), region.bytes);
    });
  }

  void fill(const gpu::Buffer& buffer, std::span<const gpu::FillRegion> regions,
            uint32_t word) override {
    record(regions, [&buffer, word](const gpu::FillRegion& region) {
      require((region.offset | region.bytes) % sizeof word == 0, "a fill is of whole words");
      std::byte* start = contentsOf(buffer, region.offset, region.bytes);
      std::fill_n(reinterpret_cast<uint32_t*>(start), region.bytes / sizeof word, word);
    });
  }

  void dispatch(const gpu::Dispatch& /*dispatch*/, const gpu::Bindings& /*bindings*/) override {
    throw InternalError("a pretended GPU has loaded no kernel");
  }

  void timestamp(std::shared_ptr<uint64_t> /*nanoseconds*/) override {
    throw InternalError("a pretended GPU has no clock");
  }

  void submit() override {}

  void wait() override {
    if (model_ == Model::Crashing) {
      _exit(1);
    }
    if (model_ == Model::Sound) {
      std::ranges::for_each(steps_, [](const auto& step) { step(); });
    }
  }

  void clear() override { steps_.clear(); }

 private:
  template <typename Region>
  void record(std::span<const Region> regions, auto perform) {
    require(!regions.empty(), "a command has regions");
    steps_.emplace_back([perform, backwards = std::vector(regions.rbegin(), regions.rend())] {
      std::ranges::for_each(backwards, perform);
    });
  }

  Model model_;
  std::vector<std::function<void()>> steps_;
};

class PretendHardware : public gpu::Hardware {
 public:
  explicit PretendHardware(const Adapter& adapter)
      : Hardware({.api = "Pretend",
                  .name = adapter.name,
                  .capabilities = {.memoryBytes = adapter.memoryBytes, .multiprocessors = 1},
                  .largestBuffer = 64 * kMebibyte,
                  .hasCopyEngine = true}),
        model_(static_cast<Model>(adapter.number)) {}

  std::unique_ptr<gpu::Chunk> allocateChunk(gpu::Heap heap, uint64_t bytes) override {
    require(heap != gpu::Heap::Device || bytes <= specification().largestBuffer, "it fits");
    return std::make_unique<PretendChunk>(bytes, heap == gpu::Heap::Device ? &usage_ : nullptr);
  }

  std::unique_ptr<gpu::Buffer> allocateOnDevice(uint64_t bytes) override {
    require(bytes <= specification().largestBuffer, "it fits");
    return std::make_unique<PretendBuffer>(bytes, &usage_);
  }

  std::unique_ptr<gpu::AddressRange> reserve(uint64_t bytes, uint64_t alignment) override {
    return std::make_unique<PretendRange>(bytes, alignment);
  }

  uint64_t freeBytes() const override {
    const uint64_t total = specification().capabilities.memoryBytes;
    return total - std::min<uint64_t>(total, usage_);
  }

  std::unique_ptr<gpu::Buffer> allocateMapped(uint64_t bytes) override {
    return std::make_unique<PretendBuffer>(bytes);
  }

  std::unique_ptr<gpu::CommandList> createCommandList(gpu::Engine /*engine*/) override {
    return std::make_unique<PretendCommands>(model_);
  }

  CompileTarget target(const LaunchClass& /*launches*/) const override { return {kNoBackend}; }

  std::shared_ptr<const gpu::GpuKernel> load(const CompiledKernel& /*compiled*/,
                                             std::string name) override {
    fail(Status::NotSupported, "kernel {}: a pretended GPU runs none.", name);
  }

 private:
  Model model_;
  std::atomic<uint64_t> usage_;
};

class PretendDriver : public gpu::GpuDriver {
 public:
  PretendDriver() : GpuDriver({.name = "pretend", .title = "Pretend"}) {}

  std::vector<std::string> deviceNodes() const override { return {"/dev/zero"}; }
  gpu::Dependencies dependencies() const override { return {}; }

  void configure(Adapter& adapter) const override {
    adapter.summary = "copies and fills";
    adapter.shortcomings = {{"runs no kernels"}};
  }

  /// One of each Model. The sound one is the smallest, and so the last to be tried.
  std::vector<Adapter> enumerate() const override {
    std::vector<Adapter> adapters;
    for (uint32_t number = 0; const char* name : {"Forgetful GPU", "Crashing GPU", "Sound GPU"}) {
      adapters.push_back({.number = number,
                          .name = name,
                          .details = "version 1",
                          .identity = name,
                          .kind = AdapterKind::Discrete,
                          .memoryBytes = (3 - number) * 128 * kMebibyte});
      ++number;
    }
    return adapters;
  }

  std::unique_ptr<gpu::Hardware> connect(const Adapter& adapter) const override {
    return std::make_unique<PretendHardware>(adapter);
  }

  void selfTest(Device& device, Adapter& adapter) const override {
    // A word that was copied there could come back from staging memory, without the device's help.
    constexpr uint32_t kPattern = 7;
    uint32_t word = 0;
    const Pitched there{device.allocate(sizeof word, MemoryKind::Device)};
    const auto queue = device.createQueueGroup()->createQueue();
    queue->submit(Fill{there, {sizeof word}, kPattern, sizeof word});
    queue->wait(queue->submit(Copy{{reinterpret_cast<Address>(&word)}, there, {sizeof word}}));
    adapter.obstacle = word == kPattern ? "" : "in the self-test, it lost a copy";
  }
};

}  // namespace

const Driver& driver() { return processWide<PretendDriver>(); }

}  // namespace anywarp::pretend
