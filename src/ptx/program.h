#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ptx/kernel_source.h"

namespace anywarp::ptx {

struct ParameterLayout {
  uint32_t offset = 0;
  uint32_t size = 0;
};

/// What a launch needs to know of a kernel.
struct KernelSignature {
  std::vector<ParameterLayout> parameters;
  uint32_t parameterBytes = 0;
  uint32_t maxThreads = 0;                  // the product of .maxntid, or 0
  std::vector<uint32_t> requiredBlockSize;  // .reqntid's three numbers, or empty
  uint32_t target = 0;                      // 80 for sm_80
  std::vector<uint32_t> requiredCluster;    // .reqnctapercluster's three numbers, or empty
  uint32_t maxClusterBlocks = 0;            // .maxclusterrank, or 0
  bool needsCluster = false;                // .explicitcluster
  bool gridCountsClusters = false;          // .blocksareclusters
};

/// An address in a variable's initial value.
struct Relocation {
  uint64_t offset = 0;    // where it is written
  uint32_t variable = 0;  // whose address; an index into Program::variables()
  int64_t addend = 0;
  uint32_t size = 8;   // how many bytes are written
  uint32_t shift = 0;  // the sum is shifted right by this many bits first
};

/// A .global or .const variable. Function addresses in its initial value are already filled in.
struct ProgramVariable {
  std::string name;
  uint64_t size = 0;
  uint32_t alignment = 1;
  bool managed = false;
  std::vector<std::byte> initialBytes;  // may be shorter than the variable: the rest is zero
  std::vector<Relocation> relocations;
};

struct KernelSlice {
  KernelSource source;
  std::vector<uint32_t> variables;  // for each slot, an index into Program::variables()
};

/// PTX texts, linked by their .visible, .weak and .extern symbols. Construction only finds where
/// each declaration starts and ends: a function's body is not parsed until it is compiled.
/// All members may be called from several threads. Bad PTX throws Error.
class Program {
 public:
  explicit Program(std::vector<std::string> units);
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program();

  /// Kernels are numbered from 0.
  uint32_t kernelCount() const;
  std::string_view kernelName(uint32_t kernel) const;
  std::optional<uint32_t> findKernel(std::string_view name) const;
  /// The kernel whose address, as device code sees it, is this.
  std::optional<uint32_t> kernelAt(uint64_t address) const;
  KernelSignature signature(uint32_t kernel) const;
  KernelSlice slice(uint32_t kernel) const;

  std::span<const ProgramVariable> variables() const;
  std::optional<uint32_t> findVariable(std::string_view name) const;

 private:
  struct Index;
  std::unique_ptr<const Index> index_;
};

}  // namespace anywarp::ptx
