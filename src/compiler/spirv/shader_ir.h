// Shader IR: what the passes of this folder make of thread IR. It is LLVM IR in which calls stand
// for SPIR-V instructions and inputs, and pointers are integers until they are used.
#pragma once

#include <spirv/unified1/GLSL.std.450.h>

#include <spirv/unified1/spirv.hpp>

#include "compiler/lower/expression.h"
#include "protocol/vulkan_abi.h"

namespace anywarp::compiler::spirv {

using lowering::Expr;
using lowering::Exprs;
using lowering::integer;
using vulkan::LaunchHeader;
using vulkan::Traits;

/// All but the first are arrays, and a pointer is an index in the array of the accessed type.
enum ShaderSpace : unsigned {
  kBufferSpace = 7,  // a buffer device address
  kSharedArray = 8,
  kScratchArray = 9,  // words of workgroup memory, apart from the program's
  kLocalArray = 10,   // words
};

inline constexpr const char* kShaderDataLayout =
    "e-p3:32:32-p8:32:32-p9:32:32-p10:32:32-i64:64-i128:128-n8:16:32:64-A5";

/// Indices in kScratchArray. Those before kTicketWord start at zero.
enum ScratchWord : uint32_t {
  kVoteWords = 0,  // two
  kPassedBarriersWord = 2,
  kAbsentLanesWords = 3,  // one for each warp
  kTicketWord = 35,
  kExchangeWords = 36,  // two for each invocation
};

/// How a block's threads lie in a workgroup.
struct Workgroup {
  std::array<uint32_t, 3> size{};
  /// Warps lie on full subgroups. The workgroup is then one row, which may be longer than the
  /// block.
  bool hasWarps = false;

  uint32_t invocations() const { return size[0] * size[1] * size[2]; }
};

/// Values that a call can stand for, beside the results of instructions.
enum class Input : uint32_t {
  BuiltIn = 1 << 16,  // i32 (spv::BuiltIn, component)
  Specialization,     // i32 (id)
  LaunchWord,         // i32 or i64 (offset in the launch's record), until placeLaunchWords
  PushConstant,       // i32 (index)
};

/// The spv::Op or the Input that `value` is a call to.
std::optional<uint32_t> shaderCodeOf(const llvm::Value& value);
bool isInput(const llvm::Value& value, Input input);

/// An instruction whose operands are all ids. `pure` if its result depends on nothing else.
Expr instruction(spv::Op op, llvm::Type* result, llvm::ArrayRef<Expr> operands, bool pure = true);
/// A function of GLSL.std.450, with the type of its first operand unless told.
Expr extended(GLSLstd450 function, llvm::ArrayRef<Expr> operands, llvm::Type* result = nullptr);

Expr input(llvm::IRBuilderBase& ir, Input input, llvm::ArrayRef<uint32_t> operands,
           unsigned width = 32);
Expr builtIn(llvm::IRBuilderBase& ir, spv::BuiltIn which, uint32_t component = 0);
Expr isSpecialized(llvm::IRBuilderBase& ir, vulkan::Specialization flag);
Expr launchWord(llvm::IRBuilderBase& ir, size_t offset, unsigned width = 32);

/// The semantics of an acquire, a release or both, over all memory that threads share.
uint32_t semanticsOf(llvm::AtomicOrdering ordering);
void controlBarrier(llvm::IRBuilderBase& ir, spv::Scope scope);
void memoryBarrier(llvm::IRBuilderBase& ir, spv::Scope scope, llvm::AtomicOrdering ordering);

/// A pointer as an integer.
Expr addressOf(llvm::IRBuilderBase& ir, llvm::Value* pointer);
llvm::Value* pointerTo(Expr address, unsigned space);
llvm::Use& pointerUse(llvm::Instruction& access);
bool isAccess(const llvm::Instruction& instruction);
unsigned accessedSpace(llvm::Instruction& access);
llvm::Type* accessedType(llvm::Instruction& access);
/// Of a call, its arguments.
Exprs operandsOf(llvm::IRBuilderBase& ir, llvm::Instruction& instruction);
/// A struct of two members.
Expr pairOf(llvm::Type* type, Expr first, Expr second);
/// Splits off the constant terms of a sum.
std::pair<llvm::Value*, int64_t> splitOffset(llvm::Value* address);

/// Naturally aligned.
Expr load(Expr address, unsigned space, unsigned width = 32);
void store(Expr address, unsigned space, Expr value);
/// A relaxed atomic operation. Gives the value before it.
Expr update(llvm::AtomicRMWInst::BinOp operation, Expr address, unsigned space, Expr operand);

// These split the block at the builder's position, which must be before an instruction.

/// Runs one of two pieces of code, and gives its value, if they have any.
Expr choose(Expr condition, llvm::function_ref<Expr()> first, llvm::function_ref<Expr()> second);
void runIf(Expr condition, llvm::function_ref<void()> body);
struct Step {
  Expr next;
  Expr again;
};
/// Runs `body` at least once, each time on the value that it gave before, and gives the last.
Expr repeat(Expr first, llvm::function_ref<Step(Expr)> body);

/// Replaces each instruction for which `lower` gives a value, which may be empty, and says whether
/// there was any. The builder stands before
/// the instruction. It goes backwards, so that splitting blocks takes linear time.
bool rewrite(
    llvm::Function& function,
    llvm::function_ref<std::optional<Expr>(llvm::IRBuilderBase&, llvm::Instruction&)> lower);

/// Fails the kernel, and points to the CPU. `what` completes "it cannot run on Vulkan, because".
[[noreturn]] void refuse(std::string_view what);

}  // namespace anywarp::compiler::spirv
