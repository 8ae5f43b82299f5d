#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicsX86.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/TargetParser/X86TargetParser.h>

#include "compiler/cpu/target.h"
#include "compiler/cpu/vectorize/warp_types.h"
#include "compiler/cpu/x86/operations.h"

namespace anywarp::compiler {
namespace {

using llvm::Value;
namespace intrinsic = llvm::Intrinsic;

std::unique_ptr<llvm::TargetMachine> makeMachine(std::string processor) {
  LLVMInitializeX86TargetInfo();
  LLVMInitializeX86Target();
  LLVMInitializeX86TargetMC();
  LLVMInitializeX86AsmPrinter();
  // Even a slow gather beats the 32 branches that LLVM would put in its place.
  std::string features = "+fast-gather";
  if (processor == "native") {
    processor = llvm::sys::getHostCPUName();
    for (const auto& feature : llvm::sys::getHostCPUFeatures()) {
      features += (feature.second ? ",+" : ",-") + feature.first().str();
    }
  } else if (llvm::X86::parseArchX86(processor, /*Only64Bit=*/true) == llvm::X86::CK_None) {
    fail(Status::InvalidSetting,
         "ANYWARP_CPU is '{}'. Use 'native' or a name that LLVM knows, such as x86-64-v3.",
         processor);
  }
  const llvm::Triple triple("x86_64-unknown-linux-gnu");
  std::string problem;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(triple, problem);
  require(target != nullptr, "LLVM was built with x86");
  llvm::TargetOptions options;
  options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
  return std::unique_ptr<llvm::TargetMachine>(
      target->createTargetMachine(triple, processor, features, options, llvm::Reloc::PIC_));
}

class X86Target : public Target {
 public:
  explicit X86Target(const std::string& processor)
      : machine_(makeMachine(processor)), avx512_(has("+avx512f,+avx512bw,+avx512dq,+avx512vl")) {
    if (!has("+avx2,+fma,+f16c")) {
      fail(Status::NotSupported, "this processor lacks AVX2, FMA or F16C, which anywarp needs");
    }
  }

  llvm::TargetMachine& machine() const override { return *machine_; }
  unsigned vectorBytes() const override { return avx512_ ? 64 : 32; }
  bool hasMaskRegisters() const override { return avx512_; }
  bool hasTwoSourcePermute() const override { return avx512_; }
  bool hasMaskedAccess(unsigned elementBytes) const override {
    return avx512_ || elementBytes >= 4;
  }
  bool hasScatter() const override { return avx512_; }
  llvm::CallingConv::ID warpCallingConvention() const override {
    // It takes 16 registers, and LLVM needs some more to make the call.
    return avx512_ ? llvm::CallingConv::X86_RegCall : llvm::CallingConv::C;
  }

  Value* permute(llvm::IRBuilderBase& ir, Value* values, Value* lanes) const override {
    const unsigned width = vectorBytes() / 4;
    llvm::SmallVector<Value*> sources;
    for (unsigned first = 0; first < kWarpSize; first += width) {
      sources.push_back(sliceLanes(ir, values, first, width));
    }
    llvm::SmallVector<Value*> pieces;
    for (unsigned first = 0; first < kWarpSize; first += width) {
      Value* wanted = sliceLanes(ir, lanes, first, width);
      pieces.push_back(avx512_ ? ir.CreateIntrinsic(intrinsic::x86_avx512_vpermi2var_d_512,
                                                    {sources[0], wanted, sources[1]})
                               : permuteAvx2(ir, sources, wanted));
    }
    return llvm::concatenateVectors(ir, pieces);
  }

  bool hasNative(llvm::StringRef operation) const override { return find(operation) != nullptr; }

  Value* emitNative(llvm::IRBuilderBase& ir, llvm::StringRef operation,
                    llvm::ArrayRef<Value*> operands) const override {
    const X86Operation& native = *find(operation);
    const unsigned width = native.vectorBytes * 8 / operands[0]->getType()->getScalarSizeInBits();
    llvm::SmallVector<Value*> pieces;
    for (unsigned first = 0; first < kWarpSize; first += width) {
      llvm::SmallVector<Value*> slices;
      for (Value* operand : operands) {
        slices.push_back(sliceLanes(ir, operand, first, width));
      }
      pieces.push_back(native.emit(ir, slices));
    }
    return joinLanes(ir, pieces);
  }

 private:
  const X86Operation* find(llvm::StringRef operation) const {
    const auto ways = x86Operations(operation);
    const auto* way = llvm::find_if(ways, [&](const X86Operation& w) { return has(w.features); });
    return way != ways.end() ? way : nullptr;
  }

  bool has(llvm::StringRef features) const {
    return machine_->getMCSubtargetInfo()->checkFeatures(features);
  }

  static Value* permuteAvx2(llvm::IRBuilderBase& ir, llvm::ArrayRef<Value*> sources,
                            Value* wanted) {
    Value* result = nullptr;
    for (const auto [index, source] : llvm::enumerate(sources)) {
      Value* picked = ir.CreateIntrinsic(intrinsic::x86_avx2_permd, {source, wanted});
      Value* first = llvm::ConstantInt::get(wanted->getType(), index * 8);
      result =
          index == 0 ? picked : ir.CreateSelect(ir.CreateICmpSGE(wanted, first), picked, result);
    }
    return result;
  }

  std::unique_ptr<llvm::TargetMachine> machine_;
  bool avx512_;
};

}  // namespace

std::unique_ptr<Target> makeTarget(const std::string& processor) {
  return std::make_unique<X86Target>(processor);
}

}  // namespace anywarp::compiler
