// A library's code joined to one context's copy of its variables.
#pragma once

#include <memory>
#include <mutex>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "runtime/code/library.h"

namespace anywarp {

/// The oldest launch calls give only a grid, and take the rest from the function.
struct StoredLaunch {
  Dim3 block;
  uint32_t dynamicSharedBytes = 0;
  std::vector<std::byte> parameters;
  size_t parameterBytes = 0;  // set apart from them, before or after
};

/// The API's CUfunction.
class Function {
 public:
  /// What a launch takes.
  struct Code {
    KernelVariant variant;
    std::shared_ptr<const std::vector<Address>> variables;
    std::shared_ptr<const KernelHost> host;
  };

  Function(Context& context, std::weak_ptr<Module> module, std::shared_ptr<LibraryKernel> kernel);

  Context& context() const { return context_; }
  LibraryKernel& kernel() const { return *kernel_; }
  /// Throws Status::InvalidHandle once the module is unloaded.
  std::shared_ptr<Module> module() const;

  /// For the context's device, or its fallback. Cheap for a shape that was launched lately.
  Code codeFor(Device& device, Dim3 grid, Dim3 block, uint64_t dynamicSharedBytes);

  /// The function's own value, else its kernel's for this device, else a negative number.
  int limit(std::atomic<int> KernelLimits::* which) const;
  KernelLimits limits;

  /// Runs `visit` on what is stored for the oldest launch calls, under the function's lock.
  auto withStoredLaunch(auto visit) {
    const std::scoped_lock lock(mutex_);
    return visit(storedLaunch_);
  }

 private:
  Context& context_;
  std::weak_ptr<Module> module_;
  std::shared_ptr<LibraryKernel> kernel_;
  const KernelLimits& kernelLimits_;

  std::mutex mutex_;
  std::vector<std::tuple<const Device*, LaunchClass, Code>> recent_;
  StoredLaunch storedLaunch_;
};

struct VariableRange {
  Address address = 0;
  uint64_t bytes = 0;
  bool managed = false;
};

/// The API's CUmodule.
class Module : public std::enable_shared_from_this<Module> {
 public:
  /// Allocates and initializes the variables.
  Module(std::shared_ptr<Library> library, Context& context);

  Library& library() const { return *library_; }
  Context& context() const { return context_; }

  /// Functions are made on first use, and have handles.
  std::shared_ptr<Function> function(uint32_t index);
  Address variableAddress(uint32_t index) const { return addresses_[index]; }
  std::optional<VariableRange> findVariable(std::string_view name) const;

  /// Withdraws the handles to the module and its functions.
  void withdraw(bool freeVariables);

 private:
  std::shared_ptr<Library> library_;
  Context& context_;
  std::vector<Address> addresses_;

  std::mutex mutex_;
  std::unordered_map<uint32_t, std::shared_ptr<Function>> functions_;
};

/// Memory for a variable, not yet initialized. A managed one belongs to no context.
Address allocateVariable(const ptx::ProgramVariable& variable, Context& context);

}  // namespace anywarp
