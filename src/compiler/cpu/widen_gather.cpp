// Loads and stores at addresses that follow no pattern.
#include "compiler/cpu/block_context.h"
#include "compiler/cpu/widen.h"

namespace anywarp::compiler {
namespace {

using namespace llvm::PatternMatch;
using llvm::Value;
using Results = WarpBuilder::Results;

constexpr size_t kMostTerms = 8;

/// Pointers as a scalar plus scaled 32-bit indices, for which a gather takes half the instructions.
/// Null if the address does not have that form.
Value* indexedPointers(WarpBuilder& warp, Value* root, int64_t displacement) {
  llvm::IRBuilderBase& ir = warp.ir;
  llvm::SmallVector<Value*> uniform;
  llvm::SmallVector<Value*> varying{root};
  Value* left = nullptr;
  Value* right = nullptr;
  while (varying.size() == 1 && uniform.size() < kMostTerms &&
         match(varying[0], m_AddLike(m_Value(left), m_Value(right)))) {
    varying.clear();
    for (Value* term : {left, right}) {
      (warp.values.isUniform(term) ? uniform : varying).push_back(term);
    }
  }
  if (varying.size() != 1) {
    return nullptr;
  }
  Value* extended = varying[0];
  uint64_t shift = 0;
  if (match(extended, m_Shl(m_Value(left), m_ConstantInt(shift)))) {
    extended = left;
  }
  Value* index = nullptr;
  if (shift > 3 || !match(extended, m_ZExtOrSExt(m_Value(index))) ||
      index->getType()->getIntegerBitWidth() > 32) {
    return nullptr;
  }
  const bool isSigned = match(extended, m_SExtLike(m_Value()));
  Value* indices = ir.CreateIntCast(warp.values.vector(index), warpType(ir.getInt32Ty()), isSigned);
  if (!isSigned && index->getType()->isIntegerTy(32)) {
    // The hardware's indices are signed.
    indices = ir.CreateXor(indices, uint64_t{1} << 31);
    displacement += int64_t{1} << (31 + shift);
  }
  Value* base = ir.getInt64(displacement);
  for (Value* term : uniform) {
    base = ir.CreateAdd(warp.values.scalar(term), base);
  }
  return ir.CreateGEP(ir.getIntNTy(8 << shift), ir.CreateIntToPtr(base, ir.getPtrTy()), indices);
}

/// The same for one base with constant offsets, as in a column of a tile.
Value* stridedPointers(WarpBuilder& warp, Value* root, int64_t displacement) {
  const Shape& shape = warp.values.shape(root);
  if (shape.groupLanes != kWarpSize || shape.wrap ||
      !llvm::all_of(shape.offsets, llvm::isInt<32>)) {
    return nullptr;
  }
  llvm::IRBuilderBase& ir = warp.ir;
  Value* base = ir.CreateAdd(warp.values.base(root, shape, 0), ir.getInt64(displacement));
  return ir.CreateGEP(ir.getInt8Ty(), ir.CreateIntToPtr(base, ir.getPtrTy()),
                      constantVector(ir.getInt32Ty(), shape.offsets));
}

Value* laneAddresses(WarpBuilder& warp, Value* root, int64_t displacement) {
  Value* roots = warp.values.vector(root);
  return warp.ir.CreateAdd(roots, llvm::ConstantInt::getSigned(roots->getType(), displacement));
}

Value* lanePointers(WarpBuilder& warp, Value* root, int64_t displacement, unsigned space) {
  if (space == kSharedSpace) {
    return warp.ir.CreateGEP(warp.ir.getInt8Ty(),
                             sharedPointer(warp.ir, warp.ir.getInt64(displacement)),
                             warp.values.vector(root));
  }
  if (warp.pipeline.enabled("narrow-indices")) {
    for (const auto form : {stridedPointers, indexedPointers}) {
      if (Value* pointers = form(warp, root, displacement)) {
        return pointers;
      }
    }
  }
  return hostPointer(warp.ir, laneAddresses(warp, root, displacement), space);
}

Value* gather(WarpBuilder& warp, llvm::Type* type, Value* pointers, llvm::Align alignment) {
  return warp.ir.CreateMaskedGather(type, pointers, alignment, warp.mask,
                                    llvm::Constant::getNullValue(type));
}

/// There is no gather of bytes or halves, but the aligned word around one is on the same page.
Value* gatherFromWords(WarpBuilder& warp, llvm::Type* type, Value* addresses, unsigned space) {
  llvm::IRBuilderBase& ir = warp.ir;
  llvm::Type* words = warpType(ir.getInt32Ty());
  Value* aligned = ir.CreateAnd(addresses, llvm::ConstantInt::getSigned(addresses->getType(), -4));
  Value* shifts = ir.CreateShl(ir.CreateAnd(ir.CreateTrunc(addresses, words), 3), 3);
  Value* loaded = gather(warp, words, hostPointer(ir, aligned, space), llvm::Align(4));
  Value* bits = ir.CreateTrunc(ir.CreateLShr(loaded, shifts),
                               words->getWithNewBitWidth(type->getScalarSizeInBits()));
  return ir.CreateBitCast(bits, type);
}

Value* loadScattered(WarpBuilder& warp, const llvm::LoadInst& load, Value* root,
                     int64_t displacement) {
  llvm::Type* element = laneType(load.getType());
  const unsigned space = load.getPointerAddressSpace();
  const unsigned bytes = element->getScalarSizeInBits() / 8;
  if (isVectorElement(element) && bytes >= 4) {
    return gather(warp, warpType(element), lanePointers(warp, root, displacement, space),
                  load.getAlign());
  }
  Value* addresses = laneAddresses(warp, root, displacement);
  if (isVectorElement(element) && load.getAlign() >= bytes) {
    return gatherFromWords(warp, warpType(element), addresses, space);
  }
  return warp.forEachLane(addresses, [&](llvm::ArrayRef<Value*> lane) -> Results {
    llvm::LoadInst* one =
        warp.ir.CreateAlignedLoad(element, hostPointer(warp.ir, lane[0], space), load.getAlign());
    one->setAtomic(load.getOrdering(), load.getSyncScopeID());
    return {one};
  })[0];
}

void storeScattered(WarpBuilder& warp, llvm::StoreInst& store, Value* root, int64_t displacement) {
  Value* stored = warp.values.vector(store.getValueOperand());
  llvm::Type* element = stored->getType()->getScalarType();
  const unsigned space = store.getPointerAddressSpace();
  if (warp.target.hasScatter() && isVectorElement(element) &&
      element->getScalarSizeInBits() >= 32) {
    warp.ir.CreateMaskedScatter(stored, lanePointers(warp, root, displacement, space),
                                store.getAlign(), warp.mask);
    return;
  }
  warp.forEachLane(
      {laneAddresses(warp, root, displacement), stored}, [&](llvm::ArrayRef<Value*> lane) {
        warp.ir.CreateAlignedStore(lane[1], hostPointer(warp.ir, lane[0], space), store.getAlign())
            ->setAtomic(store.getOrdering(), store.getSyncScopeID());
        return Results{};
      });
}

}  // namespace

Value* hostPointer(llvm::IRBuilderBase& ir, Value* address, unsigned space) {
  if (space == kSharedSpace) {
    return sharedPointer(ir, address);
  }
  return ir.CreateIntToPtr(address, address->getType()->getWithNewType(ir.getPtrTy()));
}

Value* accessScattered(WarpBuilder& warp, llvm::Instruction& access, Value* root,
                       int64_t displacement) {
  if (const auto* load = llvm::dyn_cast<llvm::LoadInst>(&access)) {
    return loadScattered(warp, *load, root, displacement);
  }
  storeScattered(warp, llvm::cast<llvm::StoreInst>(access), root, displacement);
  return nullptr;
}

bool isVectorElement(const llvm::Type* type) {
  const unsigned bits = type->isPointerTy() ? shapeBits(type) : type->getScalarSizeInBits();
  return bits >= 8 && bits <= 64 && llvm::isPowerOf2_32(bits);
}

}  // namespace anywarp::compiler
