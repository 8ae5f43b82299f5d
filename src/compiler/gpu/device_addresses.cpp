#include "compiler/gpu/device_addresses.h"

#include <map>

namespace anywarp::compiler {
namespace {

using llvm::Instruction;
using llvm::Value;

/// The table's last entry is the bias, for all that is outside the window.
Expr translated(Expr address) {
  llvm::IRBuilderBase& ir = address.builder();
  const Expr upper =
      ((address - launchWord(ir, offsetof(gpu::LaunchHeader, window), 64)) >> gpu::kGranuleBits);
  const Expr granule = minimum(upper, gpu::kWindowGranules, false);
  const Expr table = launchWord(ir, offsetof(gpu::LaunchHeader, translations), 64);
  return address + load(table + granule * sizeof(uint64_t), kBufferSpace, 64);
}

/// Whether adding something to this operand adds the same to its user.
bool passesOnAddends(const llvm::Use& operand) {
  const auto* user = llvm::cast<Instruction>(operand.getUser());
  switch (user->getOpcode()) {
    case Instruction::Add:
    case Instruction::PHI:
    case Instruction::Select:
      return true;
    case Instruction::Or:
      return llvm::cast<llvm::PossiblyDisjointInst>(user)->isDisjoint();
    case Instruction::Sub:
      return operand.getOperandNo() == 0;
    case Instruction::IntToPtr:
    case Instruction::PtrToInt:
    case Instruction::Freeze:
      return user->getDataLayout().getTypeSizeInBits(user->getType()) == 64;
    default:
      return false;
  }
}

}  // namespace

DeviceAddresses::DeviceAddresses(llvm::Function& kernel, bool scattered) : scattered_(scattered) {
  findSumsOfLaunchWords(kernel);
  if (scattered) {
    llvm::for_each(kernel, [&](llvm::BasicBlock& block) { findVectorStarts(block); });
  }
}

void DeviceAddresses::findSumsOfLaunchWords(llvm::Function& kernel) {
  llvm::SmallVector<const Value*> found;
  for (const Instruction& word : llvm::instructions(kernel)) {
    if (launchWordOf(word) && word.getType()->isIntegerTy(64)) {
      found.push_back(&word);
    }
  }
  while (!found.empty()) {
    const Value* sum = found.pop_back_val();
    if (!sumsOfLaunchWords_.insert(sum).second) {
      continue;
    }
    for (const llvm::Use& use : llvm::make_filter_range(sum->uses(), passesOnAddends)) {
      found.push_back(use.getUser());
    }
  }
}

/// The parts of an aligned vector lie in one granule, and drivers join them if they share a base.
void DeviceAddresses::findVectorStarts(llvm::BasicBlock& block) {
  constexpr uint64_t kWidestVector = 32;
  std::map<const Value*, std::pair<int64_t, int64_t>> latest;  // by base: the start and the size
  for (Instruction& access : block) {
    if (!llvm::isa<llvm::LoadInst, llvm::StoreInst>(access)) {
      continue;
    }
    const auto* cast = llvm::dyn_cast<llvm::IntToPtrInst>(pointerUse(access).get());
    if (cast == nullptr) {
      continue;
    }
    const auto [base, offset] = splitOffset(cast->getOperand(0));
    auto& [start, bytes] = latest[base];
    if (offset < start || offset >= start + bytes) {
      start = offset;
      bytes = std::min(llvm::getLoadStoreAlignment(&access).value(), kWidestVector);
    }
    vectorStarts_[&access] = start;
  }
}

int64_t DeviceAddresses::translatedOffset(const Instruction& access, int64_t offset) const {
  if (scattered_) {
    return vectorStarts_.lookup_or(&access, offset);
  }
  return offset < -gpu::kTranslationMargin || offset > gpu::kTranslationMargin ? offset : 0;
}

/// If the address comes from the parameters, the host knows at the launch whether it needs the
/// table, and mostly the driver can drop that.
Expr DeviceAddresses::of(const Instruction& access, Expr address, unsigned sources) {
  llvm::IRBuilderBase& ir = address.builder();
  const auto [base, offset] = splitOffset(address.get());
  const int64_t before = translatedOffset(access, offset);
  const Expr start = address.with(base);
  const Expr byTable = translated(before == 0 ? start : start + before);
  if ((sources & Provenance::kUnknown) != 0) {
    return byTable + (offset - before);
  }
  const Expr byBias = start.with(biased(base, &*ir.GetInsertPoint()));
  return select(mayApply(ir, LaunchCase::WindowParameters), byTable,
                before == 0 ? byBias : byBias + before) +
         (offset - before);
}

/// The bias may go into any one term of a sum. In a launch word it is free, as the host adds it.
Value* DeviceAddresses::biased(Value* value, Instruction* user) {
  if (!sumsOfLaunchWords_.contains(value)) {
    llvm::IRBuilder<> ir(user);
    const Expr number = value->getType()->isPointerTy() ? addressOf(ir, value) : Expr(ir, value);
    return (number + launchWord(ir, offsetof(gpu::LaunchHeader, bias), 64)).get();
  }
  Value* twin = twins_.lookup(value);
  if (twin == nullptr) {
    twin = biasedTwinOf(llvm::cast<Instruction>(*value));
    twins_[value] = twin;
  }
  return twin;
}

/// It is an integer, even for a pointer.
Value* DeviceAddresses::biasedTwinOf(Instruction& sum) {
  llvm::IRBuilder<> ir(&sum);
  if (const std::optional<uint32_t> offset = launchWordOf(sum)) {
    return launchWord(ir, *offset | gpu::kBiasedWord, 64).get();
  }
  if (auto* phi = llvm::dyn_cast<llvm::PHINode>(&sum)) {
    llvm::PHINode* twin = ir.CreatePHI(ir.getInt64Ty(), phi->getNumIncomingValues());
    twins_[phi] = twin;
    for (const auto [value, block] : llvm::zip(phi->incoming_values(), phi->blocks())) {
      const int known = twin->getBasicBlockIndex(block);
      twin->addIncoming(
          known >= 0 ? twin->getIncomingValue(known) : biased(value, block->getTerminator()),
          block);
    }
    return twin;
  }
  const auto twinOf = [&](unsigned index) { return biased(sum.getOperand(index), &sum); };
  switch (sum.getOpcode()) {
    case Instruction::Select: {
      Value* first = twinOf(1);
      return ir.CreateSelect(sum.getOperand(0), first, twinOf(2));
    }
    case Instruction::Sub:
      return ir.CreateSub(twinOf(0), sum.getOperand(1));
    case Instruction::Add:
    case Instruction::Or: {
      const unsigned term = sumsOfLaunchWords_.contains(sum.getOperand(0)) ? 0 : 1;
      return ir.CreateAdd(twinOf(term), sum.getOperand(1 - term));
    }
    default:
      return twinOf(0);
  }
}

}  // namespace anywarp::compiler
