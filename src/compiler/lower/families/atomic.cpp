// atom, red and red.async (ISA 9.7.13.5 to 9.7.13.7).
#include "compiler/ir/numeric/formats.h"
#include "compiler/lower/families/mbarrier.h"
#include "compiler/lower/families/memory_order.h"
#include "compiler/lower/instruction_set.h"

namespace anywarp::compiler::lowering {
namespace {

using Update = llvm::AtomicRMWInst::BinOp;

constexpr std::array kAtomicTypes = {Type::B16,  Type::B32,    Type::B64, Type::B128, Type::U32,
                                     Type::U64,  Type::S32,    Type::S64, Type::F16,  Type::F16x2,
                                     Type::Bf16, Type::Bf16x2, Type::F32, Type::F64};

struct AtomicOperation {
  std::string_view name;
  Update ofUnsigned;
  Update ofSigned;
  Update ofFloats = Update::BAD_BINOP;
};

constexpr std::array kOperations = std::to_array<AtomicOperation>({
    {"add", Update::Add, Update::Add, Update::FAdd},
    {"min", Update::UMin, Update::Min, Update::FMin},
    {"max", Update::UMax, Update::Max, Update::FMax},
    {"and", Update::And, Update::And},
    {"or", Update::Or, Update::Or},
    {"xor", Update::Xor, Update::Xor},
    {"exch", Update::Xchg, Update::Xchg},
    {"inc", Update::UIncWrap, Update::BAD_BINOP},
    {"dec", Update::UDecWrap, Update::BAD_BINOP},
});

/// Atomic accesses with one ordering and scope. Each gives the value that was there before.
struct Atomics {
  llvm::AtomicOrdering ordering;
  llvm::SyncScope::ID scope;

  Expr update(Update kind, const Address& place, Expr operand) const {
    return operand.with(operand.builder().CreateAtomicRMW(
        kind, place.pointer(), operand.get(), llvm::Align(operand.width() / 8), ordering, scope));
  }

  Expr compareAndSwap(const Address& place, Expr expected, Expr desired) const {
    llvm::IRBuilderBase& builder = expected.builder();
    llvm::Value* outcome = builder.CreateAtomicCmpXchg(
        place.pointer(), expected.get(), desired.get(), llvm::Align(expected.width() / 8), ordering,
        llvm::AtomicCmpXchgInst::getStrongestFailureOrdering(ordering), scope);
    return expected.with(builder.CreateExtractValue(outcome, 0));
  }

  /// For the 16-bit operations that LLVM could only do through a library.
  Expr updateByRetrying(Update kind, const Address& place, Expr operand, Type type) const {
    llvm::IRBuilderBase& builder = operand.builder();
    const Expr first = place.load(16);
    llvm::cast<llvm::LoadInst>(first.get())->setAtomic(llvm::AtomicOrdering::Monotonic, scope);
    llvm::BasicBlock* before = builder.GetInsertBlock();
    llvm::BasicBlock* loop = newBlock(builder);
    llvm::BasicBlock* after = newBlock(builder);
    builder.CreateBr(loop);
    builder.SetInsertPoint(loop);
    llvm::PHINode* expected = builder.CreatePHI(first.type(), 2);
    const Expr a = widen(first.with(expected), formatOf(type));
    const Expr b = widen(operand, formatOf(type));
    const Expr result = kind == Update::FAdd
                            ? a + b
                            : apply(kind == Update::FMin ? llvm::Intrinsic::minimumnum
                                                         : llvm::Intrinsic::maximumnum,
                                    a, b);
    const Expr found =
        compareAndSwap(place, first.with(expected), narrow(result, formatOf(type)).bits());
    builder.CreateCondBr((found == first.with(expected)).get(), after, loop);
    expected->addIncoming(first.get(), before);
    expected->addIncoming(found.get(), loop);
    builder.SetInsertPoint(after);
    return found;
  }
};

/// A .b128 is held in two halves.
Expr readBits(Site& site, size_t index, Type type) {
  return type == Type::B128 ? join(site.readVector(site.operand(index), Type::B64, 2))
                            : site.read(index, type).bits();
}

Update takeUpdate(Site& site, Type type) {
  const AtomicOperation& operation = site.expectRow(kOperations, "an operation");
  const Update ofIntegers = ptx::isSigned(type) ? operation.ofSigned : operation.ofUnsigned;
  const Update kind = ptx::isFloat(type) ? operation.ofFloats : ofIntegers;
  const bool isHalf = ptx::isFloat(type) && ptx::bitsOf(ptx::elementOf(type)) == 16;
  if (kind == Update::BAD_BINOP || (ptx::isFloat(type) && !isHalf && kind != Update::FAdd) ||
      (type == Type::B128 && kind != Update::Xchg)) {
    site.invalid(formatted(".{} does not apply to .{}", operation.name, ptx::nameOf(type)));
  }
  if (isHalf) {
    site.expect("noftz");
  }
  return kind;
}

/// A vector or a packed pair is atomic element by element.
Exprs updateFloats(Site& site, const Atomics& atomics, Address place, size_t source, Type type) {
  const Update kind = takeUpdate(site, type);
  const Type element = ptx::elementOf(type);
  const unsigned width = ptx::bitsOf(element);
  Exprs found;
  for (const Expr operand :
       regroup(site.readVector(site.operand(source), type, site.vectorLength()), width)) {
    const bool native = kind == Update::FAdd && element != Type::Bf16;
    found.push_back(native ? atomics.update(kind, place, operand.asFloat())
                           : atomics.updateByRetrying(kind, place, operand, element));
    place = place + width / 8;
  }
  return regroup(found, ptx::bitsOf(type));
}

void finishAsyncReduction(Site& site, Type type) {
  if (site.has("release")) {
    site.take("mmio");
    return;
  }
  site.expect(kCompletesBytes);
  completeAsyncAccess(site, ptx::bytesOf(type));
}

template <bool kHasResult>
void lowerAtomic(Site& site) {
  constexpr size_t kAddress = kHasResult ? 1 : 0;
  const Address place = site.address(kAddress, site.stateSpace());
  if (place.space() == kConstantSpace || place.space() == kLocalSpace) {
    site.invalid("only global and shared memory have atomics");
  }
  const Type type = site.type(kAtomicTypes);
  const Atomics atomics{takeOrdering(site).value_or(llvm::AtomicOrdering::Monotonic),
                        takeScope(site, place.space())};
  takeCacheHints(site, kAddress + 2);
  Exprs found;
  if (ptx::isFloat(type)) {
    found = updateFloats(site, atomics, place, kAddress + 1, type);
  } else {
    const Expr operand = readBits(site, kAddress + 1, type);
    const Expr old =
        kHasResult && site.take("cas")
            ? atomics.compareAndSwap(place, operand, readBits(site, kAddress + 2, type))
            : atomics.update(takeUpdate(site, type), place, operand);
    found = split(old, std::min(old.width(), 64U));
  }
  if (kHasResult) {
    site.writeVector(site.operand(0), found);
  } else if (site.take("async")) {
    finishAsyncReduction(site, type);
  }
}

constexpr std::array kAtomicForms = std::to_array<InstructionForm>({
    {"atom", lowerAtomic<true>, Guarding::Branch},
    {"red", lowerAtomic<false>, Guarding::Branch},
});

}  // namespace

Family atomicInstructions() { return kAtomicForms; }

}  // namespace anywarp::compiler::lowering
