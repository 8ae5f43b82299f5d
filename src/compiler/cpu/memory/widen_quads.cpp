#include "compiler/cpu/memory/widen_quads.h"

#include "compiler/cpu/block_context.h"

namespace anywarp::compiler {
namespace {

using llvm::Instruction;
using llvm::Value;

constexpr unsigned kQuadLanes = 4;
constexpr int64_t kLaneBytes = 4;

/// Guesses by how much a value grows from each lane of a quad to the next. It overlooks that an
/// index may wrap round, and that lanes may have come different ways.
class QuadSteps {
 public:
  using Step = std::optional<uint64_t>;

  explicit QuadSteps(const LaneAnalysis& analysis) : analysis_(analysis) {}

  Step of(const Value* value) {
    constexpr size_t kMostValues = 200;
    if (const Shape& shape = analysis_.shape(value); !shape.isVarying()) {
      return ofShape(shape);
    }
    const auto* instruction = llvm::dyn_cast<Instruction>(value);
    if (instruction == nullptr || known_.size() > kMostValues ||
        !known_.try_emplace(value).second) {
      return known_.lookup(value);
    }
    const Step found = ofInstruction(*instruction);
    return known_[value] = found;
  }

 private:
  static Step ofShape(const Shape& shape) {
    const uint64_t step = static_cast<uint64_t>(shape.offsets[1]) - shape.offsets[0];
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      const unsigned place = lane % kQuadLanes;
      if (static_cast<uint64_t>(shape.offsets[lane]) !=
          shape.offsets[lane - place] + place * step) {
        return std::nullopt;
      }
    }
    return step;
  }

  /// A loop is taken to keep the step that it starts with.
  Step ofPhi(const llvm::PHINode& phi) {
    for (const Value* incoming : phi.incoming_values()) {
      if (const Step found = of(incoming); found && !llvm::isa<llvm::Constant>(incoming)) {
        return found;
      }
    }
    return std::nullopt;
  }

  Step ofInstruction(const Instruction& instruction) {
    if (const auto* phi = llvm::dyn_cast<llvm::PHINode>(&instruction)) {
      return ofPhi(*phi);
    }
    if (intrinsicOf(instruction) == Intrinsic::Shuffle) {
      return of(instruction.getOperand(2)) == 0 ? Step(0) : std::nullopt;
    }
    if (!isArithmetic(instruction)) {
      return std::nullopt;
    }
    llvm::SmallVector<uint64_t, 3> steps;
    for (const llvm::Use& operand : arithmeticOperands(instruction)) {
      const Step found = of(operand);
      if (!found) {
        return std::nullopt;
      }
      steps.push_back(*found);
    }
    return combine(instruction, steps);
  }

  static Step combine(const Instruction& instruction, llvm::ArrayRef<uint64_t> steps) {
    using namespace llvm::PatternMatch;
    uint64_t constant = 0;
    if (llvm::all_of(steps, [](uint64_t step) { return step == 0; })) {
      return 0;
    }
    // A swizzle moves whole runs of 16 bytes.
    if (match(&instruction, m_AddLike(m_Value(), m_Value())) ||
        (match(&instruction, m_Xor(m_Value(), m_Value())) && llvm::is_contained(steps, 0))) {
      return steps[0] + steps[1];
    }
    if (match(&instruction, m_Sub(m_Value(), m_Value()))) {
      return steps[0] - steps[1];
    }
    if (match(&instruction, m_Mul(m_Value(), m_ConstantInt(constant)))) {
      return steps[0] * constant;
    }
    if (match(&instruction, m_Shl(m_Value(), m_ConstantInt(constant))) && constant < 64) {
      return steps[0] << constant;
    }
    return llvm::isa<llvm::TruncInst, llvm::ZExtInst, llvm::SExtInst>(instruction) ? Step(steps[0])
                                                                                   : std::nullopt;
  }

  const LaneAnalysis& analysis_;
  llvm::DenseMap<const Value*, Step> known_;
};

Value* followsQuads(llvm::IRBuilderBase& ir, Value* offsets) {
  llvm::SmallVector<int> firsts;
  llvm::SmallVector<int64_t> steps;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    firsts.push_back(static_cast<int>(lane - lane % kQuadLanes));
    steps.push_back(lane % kQuadLanes * kLaneBytes);
  }
  Value* expected = ir.CreateAdd(ir.CreateShuffleVector(offsets, firsts),
                                 constantVector(offsets->getType()->getScalarType(), steps));
  return ir.CreateAndReduce(ir.CreateICmpEQ(offsets, expected));
}

Value* loadQuads(llvm::IRBuilderBase& ir, Value* base, Value* table, llvm::Type* offsetType) {
  llvm::SmallVector<Value*> quads;
  for (unsigned lane = 0; lane < kWarpSize; lane += kQuadLanes) {
    // Unless it is volatile, LLVM makes this load an extraction, which takes a shuffle unit.
    Value* offset = ir.CreateLoad(offsetType, ir.CreateConstGEP1_32(offsetType, table, lane),
                                  /*isVolatile=*/true);
    quads.push_back(ir.CreateAlignedLoad(llvm::FixedVectorType::get(ir.getInt32Ty(), kQuadLanes),
                                         ir.CreatePtrAdd(base, offset), llvm::Align(1)));
  }
  return joinLanes(ir, quads);
}

/// (base, offsets, i32 active lanes). A kernel has hundreds of these loads, so they share its code.
llvm::Function* quadLoader(llvm::Module& module, llvm::Type* offsetsType) {
  const std::string name =
      formatted("{}quads.i{}", kOperationPrefix, offsetsType->getScalarSizeInBits());
  if (llvm::Function* known = module.getFunction(name)) {
    return known;
  }
  llvm::IRBuilder<> ir(module.getContext());
  llvm::Type* words = warpType(ir.getInt32Ty());
  llvm::Function* loader = createRoutine(
      module, llvm::FunctionType::get(words, {ir.getPtrTy(), offsetsType, ir.getInt32Ty()}, false),
      name);
  loader->setOnlyReadsMemory();
  loader->setWillReturn();
  const auto addBlock = [&] { return llvm::BasicBlock::Create(ir.getContext(), "", loader); };
  Value* base = loader->getArg(0);
  Value* offsets = loader->getArg(1);
  Value* active = loader->getArg(2);
  ir.SetInsertPoint(addBlock());
  llvm::AllocaInst* table = ir.CreateAlloca(offsetsType);
  table->setAlignment(llvm::Align(16));
  ir.CreateAlignedStore(offsets, table, table->getAlign());
  llvm::BasicBlock* usual = addBlock();
  llvm::BasicBlock* rare = addBlock();
  ir.CreateCondBr(
      ir.CreateAnd(ir.CreateICmpEQ(active, ir.getInt32(UINT32_MAX)), followsQuads(ir, offsets)),
      usual, rare, llvm::MDBuilder(ir.getContext()).createLikelyBranchWeights());
  ir.SetInsertPoint(usual);
  ir.CreateRet(loadQuads(ir, base, table, offsetsType->getScalarType()));
  ir.SetInsertPoint(rare);
  ir.CreateRet(ir.CreateMaskedGather(words, ir.CreatePtrAdd(base, offsets), llvm::Align(1),
                                     ir.CreateBitCast(active, maskType(ir.getContext())),
                                     llvm::Constant::getNullValue(words)));
  return loader;
}

}  // namespace

Value* loadByQuads(WarpBuilder& warp, llvm::Type* element, const LanePlace& place) {
  if (element->getScalarSizeInBits() != 8 * kLaneBytes || !warp.pipeline.enabled("quads") ||
      QuadSteps(warp.analysis).of(place.root) != kLaneBytes) {
    return nullptr;
  }
  llvm::IRBuilderBase& ir = warp.ir;
  Value* offsets = ir.CreateFreeze(warp.values.vector(place.root));
  Value* words = ir.CreateCall(quadLoader(*ir.GetInsertBlock()->getModule(), offsets->getType()),
                               {hostPointer(ir, ir.getInt64(place.displacement), place.space),
                                offsets, warp.bitsOf(warp.mask)});
  return ir.CreateBitCast(words, warpType(element));
}

}  // namespace anywarp::compiler
