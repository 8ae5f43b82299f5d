// Each of these writes the warp code for one kind of instruction, and defines its value.
#pragma once

#include "compiler/cpu/memory/access_groups.h"
#include "compiler/cpu/vectorize/warp_builder.h"

namespace anywarp::compiler {

void widenArithmetic(WarpBuilder& warp, llvm::Instruction& instruction);

/// `windows` assume that an active lane's address is valid, and with it what lies between two that
/// are less than a page apart, and kSharedPadding around any in shared memory. They write no byte
/// that no lane stores, but see allowWritingBack(). Nothing assumes that an address is aligned.
void widenAccesses(WarpBuilder& warp, const AccessGroup& group);

/// atomicrmw and cmpxchg. Shared memory takes no lock, which assumes that one processor thread runs
/// the whole block. `combine-atomics` assumes that other threads may see all of a warp's updates at
/// once; it reorders them only if they commute and no lane reads its result. `pair-atomics`
/// assumes that the processor locks any eight bytes within a cache line.
void widenAtomic(WarpBuilder& warp, llvm::Instruction& instruction);

/// `deviceSchedules`: the kernel has the form cpu::KernelForm::Warp.
void widenIntrinsic(WarpBuilder& warp, llvm::CallInst& call, Intrinsic intrinsic,
                    bool deviceSchedules);

/// The host's pointer for an address in a space, or for a vector of them.
llvm::Value* hostPointer(llvm::IRBuilderBase& ir, llvm::Value* address, unsigned space);

/// For each lane, `displacement` past its value of the thread IR integer `root`.
struct LanePlace {
  llvm::Value* root = nullptr;
  int64_t displacement = 0;
  unsigned space = 0;
};

llvm::Value* lanePointers(WarpBuilder& warp, const LanePlace& place);
/// Where the addresses follow their shape.
llvm::Value* pointerOfLane(WarpBuilder& warp, const LanePlace& place, unsigned lane);

/// Loads or stores at any addresses. Returns the vector that a load gives.
llvm::Value* accessScattered(WarpBuilder& warp, llvm::Instruction& access, const LanePlace& place);

/// The same for a type that isVectorElement(), with no instruction behind it.
llvm::Value* gather(WarpBuilder& warp, llvm::Type* element, const LanePlace& place,
                    llvm::Align alignment);
void scatter(WarpBuilder& warp, llvm::Value* stored, const LanePlace& place, llvm::Align alignment);

enum class Occasion : uint8_t {
  Regular,  // all lanes are active, and their addresses follow the shape
  Usual,
  Rare,  // it does not deserve instructions for each lane
};

/// The same for a whole group, whose loads' vectors it returns.
WarpBuilder::Results accessRecords(WarpBuilder& warp, const AccessGroup& group, Occasion occasion);

/// Whether accessRecords() would move all of the group 16 bytes at a time.
bool movesAsQuads(const WarpBuilder& warp, const AccessGroup& group);

/// Whether vector instructions can move the type to and from memory.
bool isVectorElement(const llvm::Type* type);

}  // namespace anywarp::compiler
