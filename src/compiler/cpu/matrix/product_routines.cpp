// A term is a float, or two integers of 16 bits. The sums keep the layout of their registers, where
// lane 4g + t has columns 2t and 2t + 1 of row g. So each step along k needs the term of row g in
// all of its four lanes, and the terms of four even or odd columns in every four lanes. The second
// is a load. The first is a shuffle, which takes a unit that could multiply. But a load of floats
// can double the even or the odd ones, so a row of A is kept as 0 1 0 1, and again as 2 3 2 3.
//
// A small A keeps its bytes, four to a term. The processor wants the other factor unsigned, so it
// meets a copy of B that is 128 greater, and each sum starts from what makes up for that.
#include "compiler/cpu/matrix/product_routines.h"

#include "compiler/cpu/block_context.h"
#include "compiler/cpu/vectorize/warp_types.h"

namespace anywarp::compiler {
namespace {

using llvm::Value;
using Values = llvm::SmallVector<Value*, 4>;

constexpr uint32_t kQuad = 4;
constexpr const char* kPairProduct = "dp2.s16";
constexpr const char* kShortProduct = "dp2x2.u8.s8";
constexpr uint32_t kTopBits = 0x80808080;

/// A sum of 16 bits takes half of a product's terms: 16 times this times 128 must fit.
constexpr uint32_t kGreatestSmall = 15;
constexpr uint32_t kMostSmallSteps = 2;

llvm::SmallVector<int, kWarpSize> laneMask(llvm::function_ref<uint32_t(uint32_t)> sourceOf) {
  llvm::SmallVector<int, kWarpSize> mask;
  for (uint32_t lane = 0; lane < kWarpSize; ++lane) {
    mask.push_back(static_cast<int>(sourceOf(lane)));
  }
  return mask;
}

Value* placeOfRegister(llvm::IRBuilderBase& ir, Value* matrix, uint32_t index) {
  return ir.CreateConstInBoundsGEP1_32(ir.getInt8Ty(), matrix,
                                       index * ProductRoutines::kRegisterBytes);
}

llvm::LoadInst* loadRegister(llvm::IRBuilderBase& ir, Value* matrix, uint32_t index,
                             llvm::Type* element) {
  return ir.CreateAlignedLoad(warpType(element), placeOfRegister(ir, matrix, index),
                              ProductRoutines::kAlignment);
}

void storeRegister(llvm::IRBuilderBase& ir, Value* value, Value* matrix, uint32_t index) {
  ir.CreateAlignedStore(value, placeOfRegister(ir, matrix, index), ProductRoutines::kAlignment);
}

Value* inEachLane(llvm::IRBuilderBase& ir, uint32_t word) {
  return llvm::ConstantInt::get(warpType(ir.getInt32Ty()), word);
}

Values widenHalves(llvm::IRBuilderBase& ir, Value* words) {
  Value* halves =
      ir.CreateBitCast(words, llvm::FixedVectorType::get(ir.getHalfTy(), 2 * kWarpSize));
  Value* floats =
      ir.CreateFPExt(halves, llvm::FixedVectorType::get(ir.getFloatTy(), 2 * kWarpSize));
  return {ir.CreateShuffleVector(floats, llvm::createStrideMask(0, 2, kWarpSize)),
          ir.CreateShuffleVector(floats, llvm::createStrideMask(1, 2, kWarpSize))};
}

Value* narrowToHalves(llvm::IRBuilderBase& ir, Value* low, Value* high) {
  Value* floats = ir.CreateShuffleVector(low, high, llvm::createInterleaveMask(kWarpSize, 2));
  return ir.CreateFPTrunc(floats, llvm::FixedVectorType::get(ir.getHalfTy(), 2 * kWarpSize));
}

/// The even bytes, and then the odd ones. Sums of integers have no order.
Values widenBytes(llvm::IRBuilderBase& ir, Value* words, bool isSigned) {
  Value* pairs =
      ir.CreateBitCast(words, llvm::FixedVectorType::get(ir.getInt16Ty(), 2 * kWarpSize));
  Values terms;
  for (Value* raised : {ir.CreateShl(pairs, 8), pairs}) {
    terms.push_back(ir.CreateBitCast(isSigned ? ir.CreateAShr(raised, 8) : ir.CreateLShr(raised, 8),
                                     words->getType()));
  }
  return terms;
}

Values termsOf(llvm::IRBuilderBase& ir, Value* words, const MatrixProduct& product,
               MatrixRole factor) {
  if (product.split) {
    const auto split = factor == MatrixRole::A ? splitTermsOfA : splitTermsOfB;
    return Values(llvm::ArrayRef(
        split(ir, ir.CreateBitCast(words, warpType(ir.getFloatTy())), *product.split)));
  }
  const Format format = product.formatOf(factor);
  switch (format) {
    case Format::F16:
      return widenHalves(ir, words);
    case Format::Bf16:
      return {ir.CreateShl(words, 16), ir.CreateAnd(words, 0xFFFF0000)};
    case Format::Tf32:
      return {ir.CreateAnd(words, kTf32Mask)};
    case Format::F32:
      return {words};
    default:
      return widenBytes(ir, words, isSignedInteger(format));
  }
}

llvm::Function* createProductRoutine(llvm::Module& module, llvm::ArrayRef<llvm::Type*> parameters,
                                     const llvm::Twine& name) {
  llvm::Type* nothing = llvm::Type::getVoidTy(module.getContext());
  llvm::Function* routine = createRoutine(
      module, llvm::FunctionType::get(nothing, parameters, false), kOperationPrefix + name);
  routine->setOnlyAccessesArgMemory();
  routine->setWillReturn();
  llvm::BasicBlock::Create(module.getContext(), "", routine);
  return routine;
}

}  // namespace

bool ProductRoutines::canMultiply(const MatrixProduct& product, const Target& target) {
  const auto isTaken = [&](Format format) {
    return isFloat(format)
               ? llvm::is_contained({Format::F16, Format::Bf16, Format::Tf32, Format::F32}, format)
               : bitsOf(format) == 8 && target.hasNative(kPairProduct);
  };
  return product.layout == FragmentLayout::Tiles && !product.sparsitySelector &&
         !product.saturates && product.rounding == Rounding::Nearest && isTaken(product.a) &&
         isTaken(product.b) && product.c == product.d;
}

ProductRoutines::ProductRoutines(llvm::Module& module, const MatrixProduct& product,
                                 const Target& target, bool seeksSmall)
    : product_(product),
      target_(target),
      seeksSmall_(seeksSmall && product.b == Format::S8 && target.hasNative(kShortProduct) &&
                  product.shape.steps(product.a) <= kMostSmallSteps),
      prepareA_(definePreparation(module, MatrixRole::A)),
      prepareB_(definePreparation(module, MatrixRole::B)),
      multiply_(defineMultiplication(module)) {}

uint32_t ProductRoutines::termCount() const {
  return bitsOf(product_.a) == 32 && !product_.split ? 1 : 2;
}

uint32_t ProductRoutines::copiesOf(MatrixRole factor) const {
  return factor == MatrixRole::A && isFloat(product_.a) ? 2 : 1;
}

uint32_t ProductRoutines::endOfTerms(MatrixRole factor) const {
  return product_.registerCount(factor) * termCount() * copiesOf(factor);
}

uint32_t ProductRoutines::roomOf(MatrixRole factor) const {
  const uint32_t forSmall = factor == MatrixRole::A ? 1 : product_.registerCount(factor);
  return endOfTerms(factor) + (seeksSmall_ ? forSmall : 0);
}

void ProductRoutines::prepareIfSmall(llvm::IRBuilderBase& ir, Value* matrix,
                                     llvm::ArrayRef<Value*> places) const {
  auto* bytes = llvm::FixedVectorType::get(ir.getInt8Ty(), kRegisterBytes);
  auto* shorts = llvm::FixedVectorType::get(ir.getInt16Ty(), kRegisterBytes / 2);
  const uint32_t registers = product_.registerCount(MatrixRole::A);
  Value* sizes = llvm::Constant::getNullValue(bytes);
  for (uint32_t index = 0; index < registers; ++index) {
    Value* each = ir.CreateBitCast(loadRegister(ir, places[index], 0, ir.getInt32Ty()), bytes);
    sizes =
        ir.CreateOr(sizes, isSignedInteger(product_.a)
                               ? ir.CreateBinaryIntrinsic(llvm::Intrinsic::abs, each, ir.getFalse())
                               : each);
  }
  Value* isSmall = ir.CreateIsNull(ir.CreateOrReduce(ir.CreateAnd(sizes, 0xFF - kGreatestSmall)));
  ir.CreateStore(isSmall, placeOfRegister(ir, matrix, endOfTerms(MatrixRole::A)));
  llvm::Function* routine = ir.GetInsertBlock()->getParent();
  auto* small = llvm::BasicBlock::Create(ir.getContext(), "small", routine);
  auto* large = llvm::BasicBlock::Create(ir.getContext(), "large", routine);
  ir.CreateCondBr(isSmall, small, large);

  ir.SetInsertPoint(small);
  const uint32_t rowTiles = product_.shape.rowTiles();
  for (uint32_t rowTile = 0; rowTile < rowTiles; ++rowTile) {
    Value* excess = inEachLane(ir, 0);
    for (uint32_t index = rowTile; index < registers; index += rowTiles) {
      Value* words = loadRegister(ir, places[index], 0, ir.getInt32Ty());
      storeRegister(ir, words, matrix, index);
      excess = target_.emitNative(ir, kShortProduct, {inEachLane(ir, kTopBits), words, excess});
    }
    excess = ir.CreateBitCast(excess, shorts);
    for (const uint32_t distance : {1, 2}) {
      Value* other =
          ir.CreateShuffleVector(ir.CreateBitCast(excess, warpType(ir.getInt32Ty())),
                                 laneMask([&](uint32_t lane) { return lane ^ distance; }));
      excess = ir.CreateAdd(excess, ir.CreateBitCast(other, shorts));
    }
    storeRegister(ir, ir.CreateNeg(excess), matrix, registers + rowTile);
  }
  ir.CreateRetVoid();
  ir.SetInsertPoint(large);
}

llvm::Function* ProductRoutines::definePreparation(llvm::Module& module, MatrixRole factor) const {
  llvm::IRBuilder<> ir(module.getContext());
  const uint32_t registers = product_.registerCount(factor);
  llvm::SmallVector<llvm::Type*> parameters{ir.getPtrTy(), ir.getInt32Ty()};
  parameters.append(registers, ir.getPtrTy());
  llvm::Function* routine = createProductRoutine(
      module, parameters, (factor == MatrixRole::A ? "a." : "b.") + product_.spelling());
  Value* matrix = routine->getArg(0);
  Value* active = routine->getArg(1);
  auto* partial = llvm::BasicBlock::Create(ir.getContext(), "partial", routine);
  auto* whole = llvm::BasicBlock::Create(ir.getContext(), "whole", routine);
  ir.SetInsertPoint(&routine->getEntryBlock());
  ir.CreateCondBr(ir.CreateICmpEQ(active, ir.getInt32(UINT32_MAX)), whole, partial,
                  llvm::MDBuilder(ir.getContext()).createLikelyBranchWeights());

  // As in a shuffle, an absent lane gives zero. Those registers wait at the start of the room.
  ir.SetInsertPoint(partial);
  Values places;
  for (uint32_t index = 0; index < registers; ++index) {
    Value* own = routine->getArg(2 + index);
    Value* words = loadRegister(ir, own, 0, ir.getInt32Ty());
    storeRegister(ir,
                  ir.CreateSelect(ir.CreateBitCast(active, maskType(ir.getContext())), words,
                                  llvm::Constant::getNullValue(words->getType())),
                  matrix, index);
    auto* place = llvm::PHINode::Create(ir.getPtrTy(), 2, "", whole);
    place->addIncoming(own, &routine->getEntryBlock());
    place->addIncoming(placeOfRegister(ir, matrix, index), partial);
    places.push_back(place);
  }
  ir.CreateBr(whole);

  // B's lanes go in the order of k, then of even and odd columns, and then of the pairs of columns.
  const auto byK = laneMask(
      [](uint32_t place) { return kQuad * (2 * (place % kQuad) + place / kQuad % 2) + place / 8; });
  const uint32_t copies = copiesOf(factor);
  ir.SetInsertPoint(whole);
  if (seeksSmall_ && factor == MatrixRole::A) {
    prepareIfSmall(ir, matrix, places);
  }
  for (uint32_t index = registers; index-- > 0;) {
    Value* words = loadRegister(ir, places[index], 0, ir.getInt32Ty());
    words = factor == MatrixRole::B ? ir.CreateShuffleVector(words, byK) : words;
    if (seeksSmall_ && factor == MatrixRole::B) {
      storeRegister(ir, ir.CreateXor(words, kTopBits), matrix, endOfTerms(factor) + index);
    }
    for (const auto [term, value] : llvm::enumerate(termsOf(ir, words, product_, factor))) {
      for (uint32_t copy = 0; copy < copies; ++copy) {
        const auto twice =
            laneMask([&](uint32_t lane) { return lane - lane % kQuad + 2 * copy + lane % 2; });
        storeRegister(ir, copies == 1 ? value : ir.CreateShuffleVector(value, twice), matrix,
                      (index * termCount() + term) * copies + copy);
      }
    }
  }
  ir.CreateRetVoid();
  return routine;
}

llvm::Function* ProductRoutines::defineMultiplication(llvm::Module& module) const {
  // So many registers of sums keep two units of four cycles busy, and leave room for the factors.
  constexpr uint32_t kSumRegisters = 8;
  llvm::IRBuilder<> ir(module.getContext());
  const llvm::SmallVector<llvm::Type*> parameters(2 + 2 * product_.registerCount(MatrixRole::C),
                                                  ir.getPtrTy());
  llvm::Function* routine = createProductRoutine(module, parameters, "d." + product_.spelling());
  ir.SetInsertPoint(&routine->getEntryBlock());
  const uint32_t rowTiles = product_.shape.rowTiles();
  const uint32_t atOnce =
      std::min(rowTiles, kSumRegisters * target_.vectorBytes() / (2 * kRegisterBytes));
  const auto multiplyAll = [&](bool isSmall) {
    for (uint32_t columnTile = 0; columnTile < product_.shape.columnTiles(); ++columnTile) {
      for (uint32_t first = 0; first < rowTiles; first += atOnce) {
        multiplyTiles(ir, columnTile, first, atOnce, isSmall);
      }
    }
    ir.CreateRetVoid();
  };
  if (seeksSmall_) {
    auto* small = llvm::BasicBlock::Create(ir.getContext(), "small", routine);
    auto* large = llvm::BasicBlock::Create(ir.getContext(), "large", routine);
    Value* flag = placeOfRegister(ir, routine->getArg(0), endOfTerms(MatrixRole::A));
    ir.CreateCondBr(ir.CreateLoad(ir.getInt1Ty(), flag), small, large);
    ir.SetInsertPoint(small);
    multiplyAll(true);
    ir.SetInsertPoint(large);
  }
  multiplyAll(false);
  return routine;
}

void ProductRoutines::multiplyTiles(llvm::IRBuilderBase& ir, uint32_t columnTile,
                                    uint32_t firstRowTile, uint32_t rowTiles, bool isSmall) const {
  Value* a = functionArgument(ir, 0);
  Value* b = functionArgument(ir, 1);
  const auto loadOfC = [&](uint32_t index, llvm::Type* type) {
    return loadRegister(ir, functionArgument(ir, 2 + 2 * index), 0, type);
  };
  llvm::Type* element = isFloat(product_.a) ? ir.getFloatTy() : ir.getInt32Ty();
  const bool inHalves = product_.c == Format::F16;
  const uint32_t firstTile = columnTile * product_.shape.rowTiles() + firstRowTile;
  Values sums;  // for each tile, its even and its odd columns
  for (uint32_t index = 0; index < rowTiles; ++index) {
    const uint32_t tile = firstTile + index;
    if (isSmall) {
      const uint32_t start = product_.registerCount(MatrixRole::A) + firstRowTile + index;
      sums.append(2, loadRegister(ir, a, start, element));
    } else if (inHalves) {
      sums.append(widenHalves(ir, loadOfC(tile, ir.getInt32Ty())));
    } else {
      sums.append({loadOfC(2 * tile, element), loadOfC(2 * tile + 1, element)});
    }
  }
  const auto accumulate = [&](Value* row, Value* column, Value* sum) -> Value* {
    if (element->isFloatTy()) {
      return ir.CreateFMA(row, column, sum);
    }
    return target_.emitNative(ir, isSmall ? kShortProduct : kPairProduct, {column, row, sum});
  };
  const uint32_t steps = product_.shape.steps(product_.a);
  const uint32_t terms = isSmall ? 1 : termCount();
  const uint32_t copies = copiesOf(MatrixRole::A);
  const uint32_t firstOfB = isSmall ? endOfTerms(MatrixRole::B) : 0;
  for (uint32_t k = 0; k < steps * kQuad * terms; ++k) {
    const uint32_t step = k / terms / kQuad;
    const uint32_t part = k / terms % kQuad;
    const uint32_t term = k % terms;
    Value* ofB = placeOfRegister(ir, b, firstOfB + (columnTile * steps + step) * terms + term);
    Value* row = nullptr;
    for (uint32_t index = 0; index < sums.size(); ++index) {
      if (index % 2 == 0) {
        const uint32_t tileOfA = step * product_.shape.rowTiles() + firstRowTile + index / 2;
        llvm::LoadInst* rows =
            loadRegister(ir, a, (tileOfA * terms + term) * copies + part * copies / kQuad, element);
        // Otherwise LLVM keeps it for its four uses, and spills.
        rows->setVolatile(true);
        const uint32_t run = kQuad / copies;
        row = ir.CreateShuffleVector(
            rows, laneMask([&](uint32_t lane) { return lane - lane % run + part % run; }));
      }
      llvm::Type* quad = llvm::FixedVectorType::get(element, kQuad);
      Value* column = ir.CreateShuffleVector(
          ir.CreateLoad(quad, ir.CreateConstInBoundsGEP1_32(quad, ofB, 2 * part + index % 2)),
          laneMask([](uint32_t lane) { return lane % kQuad; }));
      sums[index] = accumulate(row, column, sums[index]);
    }
  }
  for (uint32_t index = 0; index < sums.size(); index += inHalves ? 2 : 1) {
    const uint32_t place = (2 * firstTile + index) / (inHalves ? 2 : 1);
    Value* sum = inHalves ? narrowToHalves(ir, sums[index], sums[index + 1]) : sums[index];
    if (isSmall) {
      sum = target_.emitNative(ir, kPairProduct,
                               {sum, inEachLane(ir, 0x00010001), loadOfC(place, element)});
    }
    storeRegister(ir, sum, functionArgument(ir, 3 + 2 * place), 0);
  }
}

}  // namespace anywarp::compiler
