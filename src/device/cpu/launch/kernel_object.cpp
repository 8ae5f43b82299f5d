#include "device/cpu/launch/kernel_object.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstring>

#include "device/cpu/launch/mapped_object.h"
#include "support/bytes.h"
#include "support/file.h"
#include "support/log.h"

namespace anywarp::cpu {
namespace {

constexpr int kLoadFlags = RTLD_NOW | RTLD_LOCAL;

/// dlclose takes the loader's lock, which a pool thread must never wait for: its holder may be a
/// constructor that waits for a kernel. So objects are closed by the next load.
struct Retired {
  void* handle;
  Retired* next;
};
std::atomic<Retired*> retired;

void closeRetired() {
  for (Retired* next = retired.exchange(nullptr); next != nullptr;) {
    const std::unique_ptr<Retired> object(next);
    dlclose(object->handle);
    next = object->next;
  }
}

class LoadedKernel : public CpuKernel {
 public:
  explicit LoadedKernel(void* handle) : record_(new Retired{handle, nullptr}) {}
  LoadedKernel(const LoadedKernel&) = delete;
  LoadedKernel& operator=(const LoadedKernel&) = delete;

  ~LoadedKernel() override {
    Retired* record = record_.release();
    while (!retired.compare_exchange_weak(record->next, record)) {
    }
  }

 private:
  std::unique_ptr<Retired> record_;
};

/// dlopen answers a name that it has seen with the object that it loaded then, and descriptors are
/// reused. So each path spells a serial number in redundant separators. It names the process by
/// number because a debugger opens it too.
std::string uniquePathOf(const File& file) {
  static std::atomic<uint64_t> serial;
  std::array<char, 32> process{};
  const bool numbered = readlink("/proc/self", process.data(), process.size() - 1) > 0;
  std::string path = formatted("/proc/{}/fd/", numbered ? process.data() : "self");
  for (uint64_t bits = serial++; bits != 0; bits /= 2) {
    path += bits % 2 == 0 ? "/" : "./";
  }
  return path + std::to_string(file.descriptor());
}

void* loadFromMemory(const std::string& code, const std::string& name) {
  const File file(memfd_create("anywarp-kernel", MFD_CLOEXEC));
  if (!file || !file.write(code)) {
    fail(Status::OperatingSystem, "kernel {}: cannot hold its code in memory: {}.", name,
         std::strerror(errno));
  }
  void* handle = dlopen(uniquePathOf(file).c_str(), kLoadFlags);
  if (handle == nullptr) {
    fail(Status::OperatingSystem, "kernel {}: cannot load its code: {}.", name, dlerror());
  }
  return handle;
}

struct MappedKernel : CpuKernel {
  explicit MappedKernel(const CompiledKernel& compiled) : object(compiled) {}

  MappedObject object;
};

std::shared_ptr<const CpuKernel> described(const std::shared_ptr<CpuKernel>& kernel,
                                           const KernelDescriptor& descriptor,
                                           const CompiledKernel& compiled, std::string name) {
  kernel->descriptor = descriptor;
  kernel->name = std::move(name);
  kernel->staticSharedBytes = compiled.staticSharedBytes;
  kernel->engine = compiled.engine;
  if (!compiled.checks.empty()) {
    kernel->checks = decode<CheckTable>(compiled.checks);
    kernel->staticSharedBytes = kernel->checks->dynamicSharedOffset;
  }
  kernel->draft = compiled.draft;
  if (kernel->draft) {
    kernel->draft->whenFinal([known = std::weak_ptr(kernel)](const CompiledKernel& finished) {
      if (const std::shared_ptr<CpuKernel> draft = known.lock()) {
        draft->replacement = loadKernelObject(finished, draft->name);
        draft->isReplaced = true;
        logLine(LogLevel::Info, "kernel {}: its final code has replaced its draft", draft->name);
      }
    });
  }
  kernel->assumed = compiled.assumed;
  kernel->specializer = compiled.specializer;
  if (kernel->specializer) {
    kernel->specializer->whenSpecialized([known = std::weak_ptr(kernel)](const auto& special) {
      if (const std::shared_ptr<CpuKernel> general = known.lock()) {
        general->specializations.at(general->specializationCount) =
            loadKernelObject(special, general->name);
        ++general->specializationCount;
        logLine(LogLevel::Info, "kernel {}: it is specialized for {} of its parameters",
                general->name, special.assumed.parameters.size());
      }
    });
  }
  return kernel;
}

}  // namespace

void LateKernel::await() const {
  const CompiledKernel& compiled = later_->await();
  const std::scoped_lock lock(mutex_);
  if (!kernel_) {
    const auto mapped = std::make_shared<MappedKernel>(compiled);
    kernel_ = described(mapped, mapped->object.descriptor(), compiled, name);
    arrived_ = kernel_.get();
  }
}

const CpuKernel* CpuKernel::specializationFor(const LaunchView& launch) const {
  const CpuKernel* best = this;
  for (const auto& each : std::span(specializations).first(specializationCount)) {
    if (each->assumed.parameters.size() >= best->assumed.parameters.size() &&
        each->assumed.describes(launch)) {
      best = each.get();
    }
  }
  return best != this ? best : nullptr;
}

std::shared_ptr<const CpuKernel> loadKernelObject(const CompiledKernel& compiled,
                                                  std::string name) {
  if (compiled.later) {
    auto kernel = std::make_shared<LateKernel>(compiled.later);
    kernel->name = std::move(name);
    return kernel;
  }
  // Profilers can read symbols only from a real file. It may be gone, or on a noexec mount.
  void* handle = compiled.file.empty() ? nullptr : dlopen(compiled.file.c_str(), kLoadFlags);
  if (handle == nullptr) {
    handle = loadFromMemory(compiled.code, name);
  }
  closeRetired();
  auto kernel = std::make_shared<LoadedKernel>(handle);
  const auto* descriptor = static_cast<const KernelDescriptor*>(dlsym(handle, kDescriptorSymbol));
  require(descriptor != nullptr, "a kernel object exports its descriptor");
  return described(kernel, *descriptor, compiled, std::move(name));
}

}  // namespace anywarp::cpu
