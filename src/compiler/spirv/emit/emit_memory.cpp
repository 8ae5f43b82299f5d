#include "compiler/gpu/coherence.h"
#include "compiler/spirv/emit/emit.h"
#include "compiler/spirv/lower/atomics.h"

namespace anywarp::compiler::spirv {
namespace {

using llvm::AtomicRMWInst;

constexpr std::array kAtomicSpellings = std::to_array<std::pair<AtomicRMWInst::BinOp, spv::Op>>({
    {AtomicRMWInst::Xchg, spv::OpAtomicExchange},
    {AtomicRMWInst::Add, spv::OpAtomicIAdd},
    {AtomicRMWInst::Sub, spv::OpAtomicISub},
    {AtomicRMWInst::And, spv::OpAtomicAnd},
    {AtomicRMWInst::Or, spv::OpAtomicOr},
    {AtomicRMWInst::Xor, spv::OpAtomicXor},
    {AtomicRMWInst::Max, spv::OpAtomicSMax},
    {AtomicRMWInst::Min, spv::OpAtomicSMin},
    {AtomicRMWInst::UMax, spv::OpAtomicUMax},
    {AtomicRMWInst::UMin, spv::OpAtomicUMin},
    {AtomicRMWInst::FAdd, spv::OpAtomicFAddEXT},
});

}  // namespace

/// All of these arrays lie over the same memory.
Id Emitter::workgroupArray(llvm::Type* type) {
  Id& array = workgroupArrays_[type];
  if (array != 0) {
    return array;
  }
  const uint32_t bytes = widthOf(type) / 8;
  out_.require("SPV_KHR_workgroup_memory_explicit_layout");
  out_.require(spv::CapabilityWorkgroupMemoryExplicitLayoutKHR);
  if (bytes < 4) {
    out_.require(bytes == 1 ? spv::CapabilityWorkgroupMemoryExplicitLayout8BitAccessKHR
                            : spv::CapabilityWorkgroupMemoryExplicitLayout16BitAccessKHR);
  }
  const Id total = out_.specializationConstant(
      static_cast<uint32_t>(vulkan::Specialization::WorkgroupBytes), shape_.scratchBytes + 16);
  const Id length =
      out_.constant(spv::OpSpecConstantOp, out_.wordType(), {spv::OpUDiv, total, out_.word(bytes)});
  array = out_.blockVariable(spv::StorageClassWorkgroup, typeOf(type), bytes, length);
  out_.decorate(array, spv::DecorationAliased);
  return array;
}

void Emitter::requireBufferAccess(llvm::Type* type) {
  if (const unsigned width = widthOf(type); width < 32) {
    out_.require(width == 8 ? spv::CapabilityStorageBuffer8BitAccess
                            : spv::CapabilityStorageBuffer16BitAccess);
  }
}

/// Only the member of a block can be NonWritable, and a tile must lie in an array.
Id Emitter::pointerIntoBlock(const llvm::Value* pointer, llvm::Type* type, bool readOnly) {
  constexpr spv::StorageClass kStorage = spv::StorageClassPhysicalStorageBuffer;
  requireBufferAccess(type);
  const Id element = typeOf(type);
  Id& block = bufferBlocks_[{element, readOnly}];
  block = block != 0 ? block : out_.openBlock(element, widthOf(type) / 8, readOnly);
  const Id start =
      out_.value(spv::OpConvertUToPtr, out_.pointerType(kStorage, block), idOf(pointer));
  return out_.value(spv::OpAccessChain, out_.pointerType(kStorage, element),
                    {start, out_.word(0), out_.word(0)});
}

Id Emitter::pointerFor(const llvm::Value* pointer, llvm::Type* type) {
  const unsigned space = pointer->getType()->getPointerAddressSpace();
  const uint32_t bytes = widthOf(type) / 8;
  Id place = idOf(pointer);
  if (space == kBufferSpace) {
    requireBufferAccess(type);
    return out_.value(spv::OpConvertUToPtr,
                      out_.pointerType(spv::StorageClassPhysicalStorageBuffer, typeOf(type)),
                      place);
  }
  if (space == kLocalArray) {
    return out_.value(spv::OpAccessChain, out_.pointerType(spv::StorageClassFunction, typeOf(type)),
                      {localArray_, place});
  }
  require(space == kSharedArray || space == kScratchArray, "every access has been given its place");
  if (space == kSharedArray && shape_.scratchBytes != 0) {
    place =
        out_.value(spv::OpIAdd, out_.wordType(), {place, out_.word(shape_.scratchBytes / bytes)});
  }
  return out_.value(spv::OpAccessChain, out_.pointerType(spv::StorageClassWorkgroup, typeOf(type)),
                    {workgroupArray(type), out_.word(0), place});
}

Id Emitter::emitPushConstant(uint32_t index) {
  if (pushConstants_ == 0) {
    pushConstants_ = out_.blockVariable(spv::StorageClassPushConstant, out_.wordType(),
                                        sizeof(uint32_t), out_.word(shape_.pushWords));
  }
  const Id pointer = out_.value(spv::OpAccessChain,
                                out_.pointerType(spv::StorageClassPushConstant, out_.wordType()),
                                {pushConstants_, out_.word(0), out_.word(index)});
  return out_.value(spv::OpLoad, out_.wordType(), pointer);
}

Id Emitter::emitPlainAccess(const llvm::Instruction& access, Id pointer) {
  const bool stores = llvm::isa<llvm::StoreInst>(access);
  const unsigned space = llvm::getLoadStoreAddressSpace(&access);
  Words operands{pointer};
  if (stores) {
    operands.push_back(idOf(access.getOperand(0)));
  }
  if (space != kLocalArray) {
    // Barriers and fences only order the accesses that are not private.
    uint32_t mask = spv::MemoryAccessAlignedMask;
    if (!isReadOnly(access)) {
      mask |= spv::MemoryAccessNonPrivatePointerMask;
    }
    if (access.isAtomic()) {
      mask |= spv::MemoryAccessVolatileMask | (stores ? spv::MemoryAccessMakePointerAvailableMask
                                                      : spv::MemoryAccessMakePointerVisibleMask);
    }
    operands.append({mask, widthOf(llvm::getLoadStoreType(&access)) / 8});
    if (access.isAtomic()) {
      operands.push_back(out_.word(scopeOf(access)));
    }
  }
  if (stores) {
    out_.statement(spv::OpStore, operands);
    return 0;
  }
  return out_.value(spv::OpLoad, typeOf(access.getType()), operands);
}

Id Emitter::emitAtomicUpdate(const AtomicRMWInst& change, Id pointer) {
  const auto* spelling = llvm::find_if(
      kAtomicSpellings, [&](auto each) { return each.first == change.getOperation(); });
  require(spelling != kAtomicSpellings.end(), "the other atomic operations have been lowered");
  if (change.isFloatingPointOperation()) {
    out_.require("SPV_EXT_shader_atomic_float_add");
    out_.require(spv::CapabilityAtomicFloat32AddEXT);
  }
  return out_.value(spelling->second, typeOf(change.getType()),
                    {pointer, out_.word(scopeOf(change)),
                     out_.word(semanticsOf(change.getOrdering())), idOf(change.getValOperand())});
}

Id Emitter::emitAccess(const llvm::Instruction& access) {
  const auto* read = llvm::dyn_cast<llvm::LoadInst>(&access);
  const auto* write = llvm::dyn_cast<llvm::StoreInst>(&access);
  const bool moves = read != nullptr || write != nullptr;
  llvm::Type* type = moves ? llvm::getLoadStoreType(&access) : access.getOperand(1)->getType();
  const llvm::Value* place = access.getOperand(write != nullptr ? 1 : 0);
  const Id pointer = isReadOnly(access) && accessedSpace(access) == kBufferSpace
                         ? pointerIntoBlock(place, type, true)
                         : pointerFor(place, type);
  if (moves && (!access.isAtomic() || access.isVolatile())) {
    return emitPlainAccess(access, pointer);
  }
  if (widthOf(type) == 64) {
    out_.require(spv::CapabilityInt64Atomics);
  }
  const Id scope = out_.word(scopeOf(access));
  if (read != nullptr) {
    const uint32_t semantics = semanticsOf(read->getOrdering()) | spv::MemorySemanticsVolatileMask;
    return out_.value(spv::OpAtomicLoad, typeOf(type), {pointer, scope, out_.word(semantics)});
  }
  if (write != nullptr) {
    out_.statement(spv::OpAtomicStore,
                   {pointer, scope, out_.word(semanticsOf(write->getOrdering())),
                    idOf(write->getValueOperand())});
    return 0;
  }
  const auto* swap = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(&access);
  if (swap == nullptr) {
    return emitAtomicUpdate(llvm::cast<AtomicRMWInst>(access), pointer);
  }
  const Id expected = idOf(swap->getCompareOperand());
  const Id found = out_.value(spv::OpAtomicCompareExchange, typeOf(type),
                              {pointer, scope, out_.word(semanticsOf(swap->getSuccessOrdering())),
                               out_.word(semanticsOf(swap->getFailureOrdering())),
                               idOf(swap->getNewValOperand()), expected});
  const Id swapped = out_.value(spv::OpIEqual, out_.type(spv::OpTypeBool), {found, expected});
  return out_.value(spv::OpCompositeConstruct, typeOf(swap->getType()), {found, swapped});
}

}  // namespace anywarp::compiler::spirv
