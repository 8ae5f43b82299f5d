#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "protocol/compilation.h"
#include "protocol/cpu_abi.h"

namespace anywarp::cpu {

/// A kernel's shared object, mapped without the system's loader. Work that is queued must never
/// need that loader's lock: its holder may be a constructor that waits for the work. Profilers see
/// the code, but debuggers do not.
class MappedObject {
 public:
  /// Throws Error.
  explicit MappedObject(const CompiledKernel& compiled);
  MappedObject(const MappedObject&) = delete;
  MappedObject& operator=(const MappedObject&) = delete;
  ~MappedObject();

  const KernelDescriptor& descriptor() const { return *descriptor_; }

 private:
  std::span<std::byte> memory_;
  const KernelDescriptor* descriptor_ = nullptr;
};

}  // namespace anywarp::cpu
