// Device code, apart from any context. Nothing is unpacked, parsed or compiled until it is needed.
#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>

#include "device/device.h"
#include "image/image.h"
#include "image/machine_code.h"
#include "ptx/program.h"

namespace anywarp {

class Context;
class Library;
class Module;

/// A kernel's code for one device and one family of block shapes.
struct KernelVariant {
  std::shared_ptr<const Kernel> kernel;
  uint32_t staticSharedBytes = 0;
  uint32_t knownLocalBytes = 0;
  std::shared_ptr<const LateCode> later;

  /// For each thread. It may have to wait for the compiler.
  uint32_t localBytes() const;
};

/// What the program can set on a kernel. A negative value is unset.
struct KernelLimits {
  std::atomic<int> maxDynamicSharedBytes = -1;
  std::atomic<int> sharedCarveout = -1;
  std::atomic<int> clusterWidth = -1;
  std::atomic<int> clusterHeight = -1;
  std::atomic<int> clusterDepth = -1;
  std::atomic<int> allowsLargeClusters = -1;
  std::atomic<int> clusterPolicy = -1;
};

/// One kernel of a library: the API's CUkernel.
class LibraryKernel {
 public:
  LibraryKernel(const std::shared_ptr<Library>& library, uint32_t index);

  /// Throws Status::InvalidHandle once the library is unloaded.
  std::shared_ptr<Library> library() const;
  uint32_t index() const { return index_; }
  const std::string& name() const { return name_; }
  /// The name as the programmer wrote it.
  std::string displayName() const;
  const ptx::KernelSignature& signature() const { return signature_; }

  /// Compiles on first use, for the device or else for its fallback. A failure is remembered.
  KernelVariant variant(Device& device, Dim3 block, bool smallGrid = true,
                        uint64_t dynamicSharedBytes = 0);
  /// Says, the first time, why it runs on a device's fallback.
  void announceFallback(std::string_view reason);
  /// For facts that do not depend on the block's shape.
  KernelVariant anyVariant(Device& device);
  /// One of those, if possible without compiling for a shape that no launch may have.
  uint32_t staticSharedBytes(Device& device);
  std::optional<KernelVariant> loadedVariant(const Device& device);
  /// The variant that has this code, if it is one of this kernel's.
  std::optional<KernelVariant> variantWith(const Kernel& code);
  /// Refuses a stub that stands where a GPU would find a body. Valid once a variant exists.
  void throwIfHollow();
  /// For each slot, an index into the program's variables. Valid once a variant exists.
  const std::vector<uint32_t>& variableSlots() const { return variableSlots_; }

  KernelLimits& limitsOn(int deviceOrdinal);

 private:
  struct Compilation {
    const Device* device = nullptr;
    CompileTarget target;
    std::shared_ptr<const CompiledKernel> code;  // until it is loaded
    KernelVariant variant;
    std::optional<Error> failure;
  };

  Compilation& compiled(const Device& device, CompileTarget target, bool mayBeLate = false);
  KernelVariant ownVariant(Device& device, const LaunchClass& launches, bool mayBeLate);

  std::weak_ptr<Library> library_;
  uint32_t index_;
  std::string name_;
  ptx::KernelSignature signature_;

  std::atomic<bool> fallbackAnnounced_;
  std::mutex mutex_;
  std::list<Compilation> compilations_;
  std::vector<uint32_t> variableSlots_;
  std::optional<uint64_t> stubBytes_;  // see machineBytesOfStub()
  std::map<int, KernelLimits> limits_;
};

/// The API's CUlibrary, and what nvcc registers for each translation unit.
class Library : public std::enable_shared_from_this<Library> {
 public:
  /// `origin` names the code in messages. `measure` is for machineBytesOf().
  Library(std::function<image::Units()> read, std::function<std::string()> origin,
          std::function<image::FunctionSizes()> measure = nullptr);

  /// Reads the code on first use. A failure is remembered.
  const ptx::Program& program();
  /// The error, with the library's origin in its message.
  Error located(const Error& error) const;

  /// The size of a kernel in machineCodeInsteadOfPtx(), or 0.
  uint64_t machineBytesOf(const std::string& kernel);

  /// Kernels are made on first use, and have handles.
  std::shared_ptr<LibraryKernel> kernel(uint32_t index);
  std::shared_ptr<LibraryKernel> findKernel(std::string_view name);

  /// The library's instance in a context, made on first use.
  std::shared_ptr<Module> moduleIn(Context& context);
  /// A managed variable's memory, which all contexts share. `fresh` says that this call made it.
  Address managedVariable(uint32_t index, Context& context, bool& fresh);

  /// Withdraws all handles. Memory that running work may use stays until its context ends.
  void unload();
  /// Waits for the work of the contexts that have its modules, and unloads.
  void unloadWhenUnused();

 private:
  std::vector<Context*> contexts();
  void dropModule(const Context& context);

  std::function<image::Units()> read_;
  std::function<std::string()> origin_;
  std::function<image::FunctionSizes()> measure_;

  std::recursive_mutex mutex_;  // a module, made under it, calls back
  std::unique_ptr<const ptx::Program> program_;
  std::optional<Error> failure_;
  image::FunctionSizes machineBytes_;
  std::unordered_map<uint32_t, std::shared_ptr<LibraryKernel>> kernels_;
  std::map<const Context*, std::shared_ptr<Module>> modules_;
  std::map<uint32_t, Address> managed_;
};

/// The functions of the machine code that the program counts on, where our PTX is not its source.
image::FunctionSizes machineCodeInsteadOfPtx(std::span<const std::string_view> fatbins);

/// These read the code at once, since the program may free it, and throw if it is bad.
std::shared_ptr<Library> loadLibraryFromMemory(const void* image);
std::shared_ptr<Library> loadLibraryFromFile(const std::string& path);

}  // namespace anywarp
