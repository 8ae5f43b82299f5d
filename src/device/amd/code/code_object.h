#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>

#include "device/amd/agent.h"

namespace anywarp::amd {

/// See "Kernel Descriptor" in LLVM's AMDGPUUsage.
struct Descriptor {
  uint32_t ldsBytes;
  uint32_t privateBytes;
  uint32_t argumentBytes;
  std::array<uint32_t, 9> others;
  uint32_t resources;  // COMPUTE_PGM_RSRC1
  std::array<uint32_t, 3> last;
};

/// One kernel of a code object. It is loaded on to the card only when it is needed. Thread-safe.
class CodeObject {
 public:
  /// `symbol` names the descriptor.
  CodeObject(const Agent& agent, std::string image, const char* symbol);
  CodeObject(const CodeObject&) = delete;
  CodeObject& operator=(const CodeObject&) = delete;
  ~CodeObject();

  const Descriptor& descriptor() const { return descriptor_; }
  /// The descriptor's, on the card. It is 0 if a fault keeps it from being loaded.
  uint64_t address() const;

 private:
  struct Loaded;

  std::shared_ptr<Loaded> loaded_;
  Descriptor descriptor_;
  mutable std::mutex mutex_;
  mutable uint64_t address_ = 0;
};

}  // namespace anywarp::amd
