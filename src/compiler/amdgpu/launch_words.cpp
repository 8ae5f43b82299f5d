#include "compiler/amdgpu/launch_words.h"

#include "compiler/ir/pipeline.h"

namespace anywarp::compiler::amdgpu {
namespace {

/// HSA aligns a kernel's arguments so.
constexpr llvm::Align kRecordAlignment = llvm::Align::Constant<16>();

/// A kernel loads up to this many at its start, where they merge and wait once. More would only be
/// spilled.
constexpr size_t kMostWordsAtStart = 24;

llvm::SmallVector<llvm::Instruction*> launchWordsIn(llvm::Function& function) {
  return llvm::to_vector(llvm::make_pointer_range(llvm::make_filter_range(
      llvm::instructions(function),
      [](const llvm::Instruction& each) { return launchWordOf(each).has_value(); })));
}

llvm::Value* loadConstant(llvm::IRBuilderBase& ir, llvm::Type* type, llvm::Value* start,
                          uint32_t offset) {
  llvm::LoadInst* load =
      ir.CreateAlignedLoad(type, ir.CreateConstInBoundsGEP1_64(ir.getInt8Ty(), start, offset),
                           llvm::commonAlignment(kRecordAlignment, offset));
  load->setMetadata(llvm::LLVMContext::MD_invariant_load, llvm::MDNode::get(ir.getContext(), {}));
  return load;
}

/// Only a kernel is given its arguments' address. Others find it in the dispatch packet.
llvm::Value* recordOfCallee(llvm::IRBuilderBase& ir) {
  constexpr uint32_t kArgumentsInPacket = 40;
  llvm::Type* pointer = ir.getPtrTy(kConstantSpace);
  return loadConstant(ir, pointer, native(ir, id::amdgcn_dispatch_ptr, pointer).get(),
                      kArgumentsInPacket);
}

void placeLaunchWords(llvm::Function& function, llvm::Value* record) {
  const auto words = launchWordsIn(function);
  if (words.empty()) {
    return;
  }
  llvm::Instruction* start = &*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca();
  llvm::IRBuilder<> ir(start);
  record = record != nullptr ? record : recordOfCallee(ir);
  llvm::SmallDenseSet<uint32_t> offsets;
  for (const llvm::Instruction* word : words) {
    offsets.insert(launchWordOf(*word).value());
  }
  for (llvm::Instruction* word : words) {
    const uint32_t offset = launchWordOf(*word).value();
    ir.SetInsertPoint(offsets.size() <= kMostWordsAtStart ? start : word);
    if (offset != offsetof(gpu::LaunchHeader, record)) {
      word->replaceAllUsesWith(loadConstant(ir, word->getType(), record, offset));
    } else {
      word->replaceAllUsesWith(ir.CreatePtrToInt(record, word->getType()));
    }
  }
  llvm::for_each(words, [](llvm::Instruction* word) { word->eraseFromParent(); });
}

uint32_t bytesReadAtConstantOffsets(llvm::Module& module) {
  uint32_t bytes = sizeof(gpu::LaunchHeader);
  for (llvm::Function* function : definedFunctions(module)) {
    for (const llvm::Instruction* word : launchWordsIn(*function)) {
      bytes =
          std::max(bytes, launchWordOf(*word).value() + word->getType()->getIntegerBitWidth() / 8);
    }
  }
  return bytes;
}

}  // namespace

bool readsLaunchWord(const llvm::Module& module, size_t offset) {
  return llvm::any_of(module, [&](const llvm::Function& callee) {
    return llvm::any_of(callee.users(),
                        [&](const llvm::User* call) { return launchWordOf(*call) == offset; });
  });
}

llvm::Function& makeKernel(llvm::Function& kernel) {
  llvm::Module& module = *kernel.getParent();
  llvm::LLVMContext& context = module.getContext();
  auto* type = llvm::FunctionType::get(kernel.getReturnType(),
                                       llvm::PointerType::get(context, kConstantSpace), false);
  llvm::Type* record =
      llvm::ArrayType::get(llvm::Type::getInt8Ty(context), bytesReadAtConstantOffsets(module));
  // Another function may have the name, and this one must be found by it.
  for (llvm::Function* function : definedFunctions(module)) {
    function->setName("function." + function->getName().take_front(200));
  }
  auto* entry =
      llvm::Function::Create(type, llvm::Function::ExternalLinkage,
                             llvm::StringRef(amd::kKernelSymbol).split('.').first, module);
  entry->setAttributes(kernel.getAttributes());
  entry->setCallingConv(llvm::CallingConv::AMDGPU_KERNEL);
  entry->setVisibility(llvm::GlobalValue::ProtectedVisibility);
  entry->addParamAttr(0, llvm::Attribute::getWithByRefType(context, record));
  entry->addParamAttr(0, llvm::Attribute::getWithAlignment(context, kRecordAlignment));
  entry->splice(entry->end(), &kernel);
  kernel.eraseFromParent();
  for (llvm::Function* function : definedFunctions(module)) {
    placeLaunchWords(*function, function == entry ? entry->getArg(0) : nullptr);
  }
  return *entry;
}

}  // namespace anywarp::compiler::amdgpu
