// What the passes of this folder add to thread IR, and leave to a GPU's back end: address spaces,
// words of the launch's record, and calls that stand for the target's own instructions.
#pragma once

#include <stdexcept>

#include "compiler/gpu/access.h"
#include "compiler/ir/rewrite.h"
#include "protocol/gpu_launch.h"
#include "protocol/gpu_report.h"

namespace anywarp::compiler {

/// Beside those of thread IR. All but the first are arrays, and a pointer is an index in the array
/// of the accessed type.
enum GpuSpace : unsigned {
  kBufferSpace = 7,  // the device's own address of global memory
  kSharedArray = 8,
  kScratchArray = 9,  // words that a block shares, apart from the program's
  kLocalArray = 10,   // words
};

inline constexpr const char* kGpuDataLayout =
    "e-p3:32:32-p8:32:32-p9:32:32-p10:32:32-i64:64-i128:128-n8:16:32:64-A5";

/// Indices in kScratchArray. Those before kTicketWord start at zero.
enum ScratchWord : uint32_t {
  kVoteWords = 0,  // two
  kPassedBarriersWord = 2,
  kAbsentLanesWords = 3,  // one for each warp
  kTicketWord = 35,
  kFirstFreeWord = 36,  // passes that need more take them from here on
};

enum class TargetEffect : uint8_t {
  None,       // its result follows from its operands, in all threads of a block alike
  PerThread,  // it has no effect, but each thread may get another result
  Any,
};

/// Calls what stands for an instruction or an input of the target. The callee's name starts with
/// `name`, and goes on with the types.
Expr callTarget(llvm::IRBuilderBase& ir, const llvm::Twine& name, llvm::Type* result,
                llvm::ArrayRef<Expr> operands, TargetEffect effect);

/// Whether it is such a call, and threads may get different results from equal operands.
bool isPerThreadCall(const llvm::Instruction& instruction);

/// 32 or 64 bits of the launch's record, which starts with a gpu::LaunchHeader.
Expr launchWord(llvm::IRBuilderBase& ir, size_t offset, unsigned width = 32);
Expr gridSize(llvm::IRBuilderBase& ir, uint32_t axis);
/// The offset that `value` reads, if it is a launch word.
std::optional<uint32_t> launchWordOf(const llvm::Value& value);

/// Rare cases that the host can see at the launch, so that the usual code can be without them.
enum class LaunchCase : uint32_t {
  WindowParameters,  // a parameter or a variable may point into gpu::LaunchHeader::window
  OddParameters,     // the record has a bit that checkAlignment() hoped was zero
};

/// Whether the case may apply. A back end that does not specialize its code makes it true.
Expr mayApply(llvm::IRBuilderBase& ir, LaunchCase which);
/// The case that `value`, a word that is 0 unless it may apply, asks about.
std::optional<LaunchCase> launchCaseOf(const llvm::Value& value);

/// A relaxed atomic operation. Gives the value before it.
Expr update(llvm::AtomicRMWInst::BinOp operation, Expr address, unsigned space, Expr operand);

/// Says that a kernel cannot run on this GPU. Its text completes "it cannot run there, because".
class Refusal : public std::runtime_error {
 public:
  using runtime_error::runtime_error;
};

}  // namespace anywarp::compiler
