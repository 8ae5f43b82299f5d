// Shader IR: what the passes of this folder make of thread IR. It is LLVM IR in which calls stand
// for SPIR-V instructions and inputs, and pointers are integers until they are used.
#pragma once

#include <spirv/unified1/GLSL.std.450.h>

#include <spirv/unified1/spirv.hpp>

#include "compiler/gpu/gpu_ir.h"
#include "compiler/ir/validate.h"
#include "protocol/vulkan/abi.h"

namespace anywarp::compiler::spirv {

using gpu::LaunchHeader;
using vulkan::Traits;

/// What the emitter takes.
extern const Form kShaderIr;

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
  PushConstant,       // i32 (index)
};

/// The spv::Op or the Input that `value` is a call to.
std::optional<uint32_t> shaderCodeOf(const llvm::Value& value);
bool isInput(const llvm::Value& value, Input input);

/// An instruction whose operands are all ids. `pure` if its result depends on nothing else.
Expr instruction(spv::Op op, llvm::Type* result, llvm::ArrayRef<Expr> operands, bool pure = true);
/// A function of GLSL.std.450, with the type of its first operand unless told.
Expr extended(GLSLstd450 function, llvm::ArrayRef<Expr> operands, llvm::Type* result = nullptr);

Expr input(llvm::IRBuilderBase& ir, Input input, uint32_t number);
Expr builtIn(llvm::IRBuilderBase& ir, spv::BuiltIn which, uint32_t component = 0);
Expr isSpecialized(llvm::IRBuilderBase& ir, vulkan::Specialization flag);

/// The semantics of an acquire, a release or both, over all memory that threads share.
uint32_t semanticsOf(llvm::AtomicOrdering ordering);
/// Of an acquire and a release, over workgroup memory alone.
uint32_t workgroupSemantics();
void controlBarrier(llvm::IRBuilderBase& ir, spv::Scope scope,
                    uint32_t semantics = semanticsOf(llvm::AtomicOrdering::AcquireRelease));
void memoryBarrier(llvm::IRBuilderBase& ir, spv::Scope scope, llvm::AtomicOrdering ordering);

}  // namespace anywarp::compiler::spirv
