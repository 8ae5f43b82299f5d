// Loads and stores at addresses that follow no pattern.
#include "compiler/cpu/block_context.h"
#include "compiler/cpu/memory/widen_columns.h"
#include "compiler/cpu/memory/widen_quads.h"
#include "compiler/cpu/memory/widen_runs.h"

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
Value* stridedPointers(WarpBuilder& warp, const LanePlace& place) {
  const Shape& shape = warp.values.shape(place.root);
  if (shape.groupLanes != kWarpSize || shape.wrap ||
      !llvm::all_of(shape.offsets, llvm::isInt<32>)) {
    return nullptr;
  }
  llvm::IRBuilderBase& ir = warp.ir;
  Value* base = hostPointer(ir, warp.values.base(place.root, shape, 0), place.space);
  return ir.CreateGEP(ir.getInt8Ty(), ir.CreatePtrAdd(base, ir.getInt64(place.displacement)),
                      constantVector(ir.getInt32Ty(), shape.offsets));
}

Value* laneAddresses(WarpBuilder& warp, const LanePlace& place) {
  Value* roots = warp.values.vector(place.root);
  return warp.ir.CreateAdd(roots,
                           llvm::ConstantInt::getSigned(roots->getType(), place.displacement));
}

Value* maskedGather(WarpBuilder& warp, llvm::Type* type, Value* pointers, llvm::Align alignment) {
  return warp.ir.CreateMaskedGather(type, pointers, alignment, warp.mask,
                                    llvm::Constant::getNullValue(type));
}

/// AVX2 gathers four elements of eight bytes at a time, which takes up to twice as long as plain
/// loads. Inactive lanes load what the first active one does.
Value* gatherByLoads(WarpBuilder& warp, llvm::Type* element, Value* pointers) {
  llvm::IRBuilderBase& ir = warp.ir;
  const auto* indexed = llvm::dyn_cast<llvm::GetElementPtrInst>(pointers);
  Value* places = indexed != nullptr ? indexed->getOperand(1) : pointers;
  llvm::Type* type = places->getType()->getScalarType();
  Value* table = warp.scratch();
  const auto placeOf = [&](Value* lane) {
    // Unless it is volatile, LLVM makes this load an extraction, which takes a shuffle unit.
    return ir.CreateLoad(type, ir.CreateGEP(type, table, lane), /*isVolatile=*/true);
  };
  ir.CreateAlignedStore(places, table, kScratchAlignment);
  if (!warp.allLanesActive()) {
    Value* first = warp.values.splat(placeOf(warp.lowestLane(warp.bitsOf(warp.mask))));
    ir.CreateAlignedStore(ir.CreateSelect(warp.mask, places, first), table, kScratchAlignment);
  }
  Value* result = llvm::PoisonValue::get(warpType(ir.getDoubleTy()));
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    Value* place = placeOf(ir.getInt32(lane));
    Value* pointer = indexed != nullptr ? ir.CreateGEP(indexed->getSourceElementType(),
                                                       indexed->getOperand(0), place)
                                        : place;
    result = ir.CreateInsertElement(
        result, ir.CreateAlignedLoad(ir.getDoubleTy(), pointer, llvm::Align(1)), lane);
  }
  return ir.CreateBitCast(result, warpType(element));
}

/// There is no gather of bytes or halves, but the aligned word around one is on the same page, and
/// shared memory is padded. A misaligned half gets a word that is as misaligned, and so holds it.
Value* gatherFromWords(WarpBuilder& warp, llvm::Type* element, const LanePlace& place) {
  llvm::IRBuilderBase& ir = warp.ir;
  llvm::Type* words = warpType(ir.getInt32Ty());
  Value* loaded = nullptr;
  if (place.space == kSharedSpace) {
    loaded = maskedGather(warp, words, lanePointers(warp, place), llvm::Align(1));
  } else {
    Value* addresses = laneAddresses(warp, place);
    const uint64_t placeInWord = 4 - element->getScalarSizeInBits() / 8;
    Value* starts = ir.CreateAnd(addresses, ~placeInWord);
    Value* shifts = ir.CreateShl(ir.CreateAnd(ir.CreateTrunc(addresses, words), placeInWord), 3);
    loaded = ir.CreateLShr(
        maskedGather(warp, words, hostPointer(ir, starts, place.space), llvm::Align(1)), shifts);
  }
  Value* bits = ir.CreateTrunc(loaded, words->getWithNewBitWidth(element->getScalarSizeInBits()));
  return ir.CreateBitCast(bits, warpType(element));
}

/// `original` gives the ordering, if there is one.
Value* loadEachLane(WarpBuilder& warp, llvm::Type* element, const LanePlace& place,
                    llvm::Align alignment, const llvm::LoadInst* original = nullptr) {
  return warp.forEachLane(laneAddresses(warp, place), [&](llvm::ArrayRef<Value*> lane) -> Results {
    llvm::LoadInst* one =
        warp.ir.CreateAlignedLoad(element, hostPointer(warp.ir, lane[0], place.space), alignment);
    if (original != nullptr) {
      one->setAtomic(original->getOrdering(), original->getSyncScopeID());
    }
    return {one};
  })[0];
}

void storeEachLane(WarpBuilder& warp, Value* stored, const LanePlace& place, llvm::Align alignment,
                   const llvm::StoreInst* original = nullptr) {
  warp.forEachLane({laneAddresses(warp, place), stored}, [&](llvm::ArrayRef<Value*> lane) {
    llvm::StoreInst* one =
        warp.ir.CreateAlignedStore(lane[1], hostPointer(warp.ir, lane[0], place.space), alignment);
    if (original != nullptr) {
      one->setAtomic(original->getOrdering(), original->getSyncScopeID());
    }
    return Results{};
  });
}

void scatterAnywhere(WarpBuilder& warp, Value* stored, const LanePlace& place,
                     llvm::Align alignment) {
  if (warp.target.hasScatter() && stored->getType()->getScalarSizeInBits() >= 32) {
    warp.ir.CreateMaskedScatter(stored, lanePointers(warp, place), alignment, warp.mask);
    return;
  }
  const Shape& shape = warp.values.shape(place.root);
  if (!warp.allLanesActive() || shape.isVarying() || shape.wrap || !warp.mayUnroll(1)) {
    storeEachLane(warp, stored, place, alignment);
    return;
  }
  warp.countUnrolled();
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    warp.ir.CreateAlignedStore(warp.ir.CreateExtractElement(stored, lane),
                               pointerOfLane(warp, place, lane), alignment);
  }
}

}  // namespace

Value* hostPointer(llvm::IRBuilderBase& ir, Value* address, unsigned space) {
  if (space == kSharedSpace) {
    return sharedPointer(ir, address);
  }
  return ir.CreateIntToPtr(address, address->getType()->getWithNewType(ir.getPtrTy()));
}

Value* pointerOfLane(WarpBuilder& warp, const LanePlace& place, unsigned lane) {
  const Shape& shape = warp.values.shape(place.root);
  Value* base = hostPointer(warp.ir, warp.values.base(place.root, shape, lane), place.space);
  return warp.ir.CreatePtrAdd(base, warp.ir.getInt64(shape.offsets[lane] + place.displacement));
}

Value* lanePointers(WarpBuilder& warp, const LanePlace& place) {
  const bool narrows = warp.pipeline.enabled("narrow-indices");
  if (Value* pointers = narrows ? stridedPointers(warp, place) : nullptr) {
    return pointers;
  }
  if (place.space == kSharedSpace) {
    return warp.ir.CreateGEP(warp.ir.getInt8Ty(),
                             sharedPointer(warp.ir, warp.ir.getInt64(place.displacement)),
                             warp.values.vector(place.root));
  }
  if (Value* pointers = narrows ? indexedPointers(warp, place.root, place.displacement) : nullptr) {
    return pointers;
  }
  return hostPointer(warp.ir, laneAddresses(warp, place), place.space);
}

Value* gather(WarpBuilder& warp, llvm::Type* element, const LanePlace& place,
              llvm::Align alignment) {
  const unsigned bytes = element->getScalarSizeInBits() / 8;
  if (Value* loaded = loadByColumns(warp, element, place)) {
    return loaded;
  }
  if (Value* loaded = loadByQuads(warp, element, place)) {
    return loaded;
  }
  return loadRunOr(warp, element, place, [&] {
    if (bytes == 8 && !warp.target.hasMaskRegisters() && warp.mayUnroll(1) &&
        warp.pipeline.enabled("scalar-gathers")) {
      warp.countUnrolled();
      return gatherByLoads(warp, element, lanePointers(warp, place));
    }
    if (bytes >= 4) {
      return maskedGather(warp, warpType(element), lanePointers(warp, place), alignment);
    }
    return alignment >= bytes || place.space == kSharedSpace
               ? gatherFromWords(warp, element, place)
               : loadEachLane(warp, element, place, alignment);
  });
}

void scatter(WarpBuilder& warp, Value* stored, const LanePlace& place, llvm::Align alignment) {
  storeRunOr(warp, stored, place, [&] { scatterAnywhere(warp, stored, place, alignment); });
}

Value* accessScattered(WarpBuilder& warp, llvm::Instruction& access, const LanePlace& place) {
  llvm::Type* element = laneType(llvm::getLoadStoreType(&access));
  const llvm::Align alignment = llvm::getLoadStoreAlignment(&access);
  if (const auto* load = llvm::dyn_cast<llvm::LoadInst>(&access)) {
    return isVectorElement(element) ? gather(warp, element, place, alignment)
                                    : loadEachLane(warp, element, place, alignment, load);
  }
  Value* stored = warp.values.vector(access.getOperand(0));
  if (isVectorElement(element)) {
    scatter(warp, stored, place, alignment);
  } else {
    storeEachLane(warp, stored, place, alignment, llvm::cast<llvm::StoreInst>(&access));
  }
  return nullptr;
}

bool isVectorElement(const llvm::Type* type) {
  const unsigned bits = type->isPointerTy() ? shapeBits(type) : type->getScalarSizeInBits();
  return bits >= 8 && bits <= 64 && llvm::isPowerOf2_32(bits);
}

}  // namespace anywarp::compiler
