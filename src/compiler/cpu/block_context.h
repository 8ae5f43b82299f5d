// Kernel code's side of protocol/cpu_abi.h. In both engines, every function's first argument points
// to the cpu::Block.
#pragma once

#include "compiler/ir/thread_ir.h"
#include "compiler/ir/validate.h"
#include "protocol/cpu_abi.h"

namespace anywarp::compiler {

/// The arguments that every function of warp code starts with.
enum WarpArgument : unsigned { kBlockArgument, kFrameArgument, kWarpArgument, kWarpArgumentCount };

/// The kernel's warp function takes these next. make_resumable.h describes them.
enum KernelArgument : unsigned {
  kPointArgument = kWarpArgumentCount,
  kCommonInArgument,
  kCommonOutArgument,
  kKernelArgumentCount,
};
inline constexpr uint32_t kCommonValueBytes = 8;

/// A warp's frame holds its WarpState, its local memory from here on, and then its saved values.
inline constexpr uint32_t kFrameHeaderBytes = 128;

/// A small function that takes no Block.
llvm::Function* createRoutine(llvm::Module& module, llvm::FunctionType* type,
                              const llvm::Twine& name);
llvm::Function* createFunction(llvm::Module& module, llvm::FunctionType* type,
                               const llvm::Twine& name);

llvm::Value* functionArgument(llvm::IRBuilderBase& ir, unsigned index);

llvm::Value* loadBlockField(llvm::IRBuilderBase& ir, llvm::Type* type, size_t offset);
/// For such a load, its offset.
std::optional<uint64_t> blockFieldOf(const llvm::Value& value);

/// A 64-bit field of the Block, as an intrinsic, for passes that run before there is a Block.
llvm::Value* deviceValue(llvm::IRBuilderBase& ir, size_t offset);

llvm::Value* warpStateField(llvm::IRBuilderBase& ir, size_t offset);

/// The host's pointer for a 32-bit shared address, or for a vector of them.
llvm::Value* sharedPointer(llvm::IRBuilderBase& ir, llvm::Value* offset);

/// Calls the member of cpu::Callbacks at `offset`, passing the block and then `arguments`.
llvm::CallInst* callDevice(llvm::IRBuilderBase& ir, size_t offset, llvm::Type* result,
                           llvm::ArrayRef<llvm::Value*> arguments);

void suspend(llvm::IRBuilderBase& ir, cpu::Suspension reason);

/// Calls a service for one thread. `operands` are those of Intrinsic::Service, and `scratch` has
/// room for the arguments.
llvm::Value* callDeviceService(llvm::IRBuilderBase& ir, llvm::Value* thread, llvm::Value* scratch,
                               llvm::ArrayRef<llvm::Value*> operands);

/// Replaces the intrinsics that mean the same in both engines: the block's constants, and Trap.
void lowerBlockIntrinsics(llvm::Function& function);

/// What both engines make of thread IR: code that only needs LLVM to finish it.
extern const Form kHostCode;

}  // namespace anywarp::compiler
