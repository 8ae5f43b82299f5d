// The messages between the runtime and anywarp-compile.
//
// `anywarp-compile --serve` reads requests from standard input and answers each on standard output,
// until its input ends. A message is a 64-bit length and then that many bytes of encode().
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/specialization.h"
#include "support/error.h"
#include "support/settings.h"

namespace anywarp {

/// In a grid of at most this many blocks along x, no thread's global index overflows an int, which
/// spares kernels many checks. Larger grids get code of their own.
inline constexpr uint32_t kSmallGridBlocks = 1 << 20;

/// Only finds out whether each of the kernel's instructions has a meaning, and its shared memory.
inline constexpr const char* kNoBackend = "none";

/// What a device wants a kernel compiled for.
struct CompileTarget {
  std::string backend;  // a name in the table of compiler/compile.cpp, or kNoBackend
  std::string options;  // the back end's own options, encoded

  bool operator==(const CompileTarget&) const = default;
  void fields(auto& visit) { visit(backend, options); }
};

/// How to run the passes. See support/pass_names.h.
struct PassOptions {
  std::string disabled;
  std::string dump;  // the IR goes to standard error
  bool validate = false;

  static PassOptions from(const Settings& settings) {
    return {settings.disabled, settings.dump, settings.validate};
  }
  void fields(auto& visit) { visit(disabled, dump, validate); }
};

/// With the compiler's build, this decides the result: the cache is keyed by it.
struct CompileRequest {
  std::string source;  // an encoded ptx::KernelSource
  CompileTarget target;
  PassOptions passes;
  Drafting drafting = Drafting::Never;
  KnownLaunch known;

  void fields(auto& visit) { visit(source, target, passes, drafting, known); }
};

/// Goes with code that was quick to compile, and runs slowly. Its final code gives the same bits.
class Draft {
 public:
  using Replace = std::function<void(const CompiledKernel&)>;

  virtual ~Draft() = default;

  /// It is called at most once, on a thread that may load code.
  virtual void whenFinal(Replace replace) = 0;
  /// Each thread that runs the draft says so, which makes its final code more urgent.
  virtual void enter() noexcept = 0;
  virtual void leave() noexcept = 0;
};

class LateCode {
 public:
  virtual ~LateCode() = default;

  /// Throws Error if the compiler has failed.
  virtual const CompiledKernel& await() const = 0;
};

struct CompiledKernel {
  std::string code;            // for the CPU, a shared object
  std::string engine;          // for the log: "warp" or "thread"
  std::string fallbackReason;  // why not the fastest engine, unless the user chose another
  uint32_t staticSharedBytes = 0;
  uint32_t localBytes = 0;  // for each thread
  std::string checks;       // an encoded CheckTable, if it is compiled for `--check`
  bool isDraft = false;
  KnownLaunch assumed;                     // empty unless it is specialized
  std::vector<ParameterField> openFields;  // in order: those that it could be specialized for
  bool gainsFromSpecializing = false;
  std::shared_ptr<Specializer> specializer;  // not encoded: set if that is to happen
  /// Not encoded. If it is set, the kernel is still being compiled, and only its shared memory is
  /// known here.
  std::shared_ptr<const LateCode> later;
  std::shared_ptr<Draft> draft;  // not encoded: set if its final code is on the way
  std::string file;  // not encoded: a cache entry that starts with `code`, if there is one

  void fields(auto& visit) {
    visit(code, engine, fallbackReason, staticSharedBytes, localBytes, checks, isDraft, assumed,
          openFields, gainsFromSpecializing);
  }
};

struct CompileResponse {
  bool succeeded = false;
  CompiledKernel kernel;
  Status status = Status::CompilerFailed;
  std::string message;  // "PTX line 812: wgmma is not supported. ..."; the caller names the kernel

  void fields(auto& visit) { visit(succeeded, kernel, status, message); }
};

}  // namespace anywarp
