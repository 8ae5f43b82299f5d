#include "compiler/cpu/memory/widen_runs.h"

#include "compiler/cpu/tune/prefetch.h"

namespace anywarp::compiler {
namespace {

using llvm::Instruction;
using llvm::Value;
using Results = WarpBuilder::Results;

bool isWorthTesting(WarpBuilder& warp, const LanePlace& place) {
  return warp.pipeline.enabled("runs") && warp.values.shape(place.root).isVarying() &&
         mayFollowLanes(warp.analysis, place.root) && warp.takeRunTest();
}

/// The lanes' addresses, as a scalar base and a vector of indices.
class Addresses {
 public:
  Addresses(WarpBuilder& warp, const LanePlace& place, unsigned elementBytes)
      : warp_(warp), ir_(warp.ir), elementBytes_(elementBytes) {
    Value* pointers = lanePointers(warp, place);
    const auto* indexed = llvm::dyn_cast<llvm::GetElementPtrInst>(pointers);
    const unsigned unit =
        indexed != nullptr ? indexed->getSourceElementType()->getScalarSizeInBits() / 8 : 0;
    if (unit != 0 && elementBytes % unit == 0) {
      base_ = indexed->getOperand(0);
      unit_ = indexed->getSourceElementType();
      indices_ = ir_.CreateFreeze(indexed->getOperand(1));
    } else {
      base_ = llvm::Constant::getNullValue(ir_.getPtrTy());
      unit_ = ir_.getInt8Ty();
      indices_ = ir_.CreateFreeze(ir_.CreatePtrToInt(pointers, warpType(ir_.getInt64Ty())));
    }
    first_ = ir_.CreateExtractElement(indices_, uint64_t{0});
  }

  /// The first lane's, which may be inactive.
  Value* first() const { return ir_.CreateGEP(unit_, base_, first_); }

  Value* areSame() const { return follow(0); }

  /// A signed index must not wrap round within the run.
  Value* areRun() const {
    const int64_t step = 8 * elementBytes_ / unit_->getScalarSizeInBits();
    const llvm::APInt greatest =
        llvm::APInt::getSignedMaxValue(first_->getType()->getIntegerBitWidth()) - kWarpSize * step;
    return ir_.CreateAnd(follow(step), ir_.CreateICmpSLE(first_, ir_.getInt(greatest)));
  }

 private:
  Value* follow(int64_t step) const {
    llvm::SmallVector<int64_t> distances;
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      distances.push_back(lane * step);
    }
    Value* expected =
        ir_.CreateAdd(warp_.values.splat(first_), constantVector(first_->getType(), distances));
    return ir_.CreateNot(warp_.any(warp_.activeAnd(ir_.CreateICmpNE(indices_, expected))));
  }

  WarpBuilder& warp_;
  llvm::IRBuilderBase& ir_;
  unsigned elementBytes_;
  Value* base_;
  llvm::Type* unit_;
  Value* indices_;
  Value* first_;
};

/// Whether one instruction for each register can make the access.
Value* movesWhole(WarpBuilder& warp, const Addresses& addresses, unsigned elementBytes) {
  return warp.target.hasMaskedAccess(elementBytes)
             ? addresses.areRun()
             : warp.ir.CreateAnd(addresses.areRun(), warp.all(warp.mask));
}

Value* maskOfRun(WarpBuilder& warp, unsigned elementBytes) {
  return warp.target.hasMaskedAccess(elementBytes)
             ? warp.mask
             : llvm::Constant::getAllOnesValue(warp.mask->getType());
}

/// What it takes to find such addresses fills the processor's window, so it would wait for one miss
/// at a time. What follows a run is likely to be wanted, if only for another row.
void prefetchPast(llvm::IRBuilderBase& ir, Value* run, unsigned bytes) {
  constexpr unsigned kAhead = 512;
  constexpr unsigned kLine = 64;
  for (unsigned offset = 0; offset < bytes; offset += kLine) {
    prefetchLine(ir, run, kAhead + offset);
  }
}

}  // namespace

bool mayFollowLanes(const LaneAnalysis& analysis, const Value* address) {
  constexpr size_t kMostValues = 400;
  llvm::SetVector<const Value*> sources;
  sources.insert(address);
  for (size_t next = 0; next < std::min(sources.size(), kMostValues); ++next) {
    const Shape& shape = analysis.shape(sources[next]);
    const auto* instruction = llvm::dyn_cast<Instruction>(sources[next]);
    if (!shape.isVarying()) {
      if (shape.offsets[0] != shape.offsets[1]) {
        return true;
      }
    } else if (instruction != nullptr && shapeBits(instruction->getType()) > 1 &&
               instruction->getOpcode() != Instruction::Xor &&
               (isArithmetic(*instruction) || llvm::isa<llvm::PHINode>(instruction))) {
      sources.insert_range(arithmeticOperands(*instruction));
    }
  }
  return false;
}

Value* loadRunOr(WarpBuilder& warp, llvm::Type* element, const LanePlace& place,
                 llvm::function_ref<Value*()> scattered) {
  if (!isWorthTesting(warp, place)) {
    return scattered();
  }
  const unsigned bytes = element->getScalarSizeInBits() / 8;
  const Addresses addresses(warp, place, bytes);
  llvm::Type* type = warpType(element);
  const auto run = [&]() -> Results {
    if (place.space == kGlobalSpace && warp.pipeline.enabled("prefetch")) {
      prefetchPast(warp.ir, addresses.first(), kWarpSize * bytes);
    }
    return {warp.ir.CreateMaskedLoad(type, addresses.first(), llvm::Align(1),
                                     maskOfRun(warp, bytes), llvm::Constant::getNullValue(type))};
  };
  const auto same = [&]() -> Results {
    return {
        warp.values.splat(warp.ir.CreateAlignedLoad(element, addresses.first(), llvm::Align(1)))};
  };
  const auto other = [&] {
    return warp.branch(addresses.areSame(), same, [&] { return Results{scattered()}; }, Odds::Even);
  };
  return warp.branch(movesWhole(warp, addresses, bytes), run, other, Odds::Even)[0];
}

void storeRunOr(WarpBuilder& warp, Value* stored, const LanePlace& place,
                llvm::function_ref<void()> scattered) {
  if (!isWorthTesting(warp, place)) {
    scattered();
    return;
  }
  const unsigned bytes = stored->getType()->getScalarSizeInBits() / 8;
  const Addresses addresses(warp, place, bytes);
  const auto run = [&] {
    warp.ir.CreateMaskedStore(stored, addresses.first(), llvm::Align(1), maskOfRun(warp, bytes));
    return Results{};
  };
  const auto other = [&] {
    scattered();
    return Results{};
  };
  warp.branch(movesWhole(warp, addresses, bytes), run, other, Odds::Even);
}

}  // namespace anywarp::compiler
