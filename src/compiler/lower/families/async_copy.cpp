// cp.async (ISA 9.7.9.25). A copy is done at once, so there is never one to wait for.
#include "compiler/ir/operation.h"
#include "compiler/lower/families/bulk_copy.h"
#include "compiler/lower/families/mbarrier.h"
#include "compiler/lower/families/memory_order.h"
#include "compiler/lower/instruction_set.h"

namespace anywarp::compiler::lowering {
namespace {

/// The operands are the shared address, the global one, and a count of bytes from 1 up.
Exprs copyBytes(const Exprs& in) {
  llvm::IRBuilderBase& builder = in[0].builder();
  llvm::BasicBlock* before = builder.GetInsertBlock();
  llvm::BasicBlock* loop = newBlock(builder);
  llvm::BasicBlock* after = newBlock(builder);
  builder.CreateBr(loop);
  builder.SetInsertPoint(loop);
  llvm::PHINode* phi = builder.CreatePHI(builder.getInt32Ty(), 2);
  const Expr index(builder, phi);
  const Expr byte = (Address(in[1], kGlobalSpace) + index).load(8);
  (Address(in[0], kSharedSpace) + index).store(byte);
  const Expr next = index + 1;
  builder.CreateCondBr(below(next, in[2]).get(), loop, after);
  phi->addIncoming(builder.getInt32(0), before);
  phi->addIncoming(next.get(), loop);
  builder.SetInsertPoint(after);
  return {};
}

/// How many bytes come from the source. Zeros fill the rest.
Expr readSourceBytes(Site& site, uint64_t bytes) {
  if (site.operandCount() <= (site.has("L2::cache_hint") ? 4 : 3)) {
    return site.constant(bytes);
  }
  if (site.isPredicate(site.operand(3))) {
    return select(site.read(3, Type::Pred), 0, site.constant(bytes));
  }
  return site.read(3, Type::U32);
}

void lowerCopy(Site& site) {
  site.expectAny({"ca", "cg"});
  site.expectAny({"shared", "shared::cta"});
  site.expect("global");
  takeCacheHints(site, site.operandCount() - 1);
  const Address to = site.address(0, StateSpace::Shared);
  const Address from = site.address(1, StateSpace::Global);
  const auto bytes = static_cast<int64_t>(site.immediate(2));
  if (bytes != 4 && bytes != 8 && bytes != 16) {
    site.invalid("the size must be 4, 8 or 16");
  }
  const Expr sourceBytes = readSourceBytes(site, bytes);
  const Expr isPartial = below(sourceBytes, bytes);
  emitIf(~isPartial, [&] {
    Exprs words;
    for (int64_t offset = 0; offset < bytes; offset += 4) {
      words.push_back((from + offset).load(32));
      site.markElement(words.back().get(), bytes, offset);
    }
    for (int64_t offset = 0; offset < bytes; offset += 4) {
      site.markElement((to + offset).store(words[offset / 4]), bytes, offset);
    }
  });
  emitIf(isPartial, [&] {
    for (int64_t offset = 0; offset < bytes; offset += 4) {
      (to + offset).store(site.constant(0));
    }
    emitIf(sourceBytes != 0, [&] {
      callRoutine("cp.async.bytes", {to.number(), from.number(), sourceBytes}, copyBytes);
    });
  });
}

/// Without .noinc the barrier is first told to expect this arrival, so the two cancel.
void lowerArriveAfterCopies(Site& site) {
  site.expect("arrive");
  site.type({Type::B64});
  const Address barrier = site.sharedAddress(0);
  if (site.take("noinc")) {
    arriveAtMbarrier(barrier);
  }
}

void lowerAsync(Site& site) {
  site.expect("async");
  if (site.take("bulk")) {
    lowerBulkCopy(site);
  } else if (site.take("mbarrier")) {
    lowerArriveAfterCopies(site);
  } else if (site.take("wait_group")) {
    site.immediate(0);
  } else if (site.takeAny({"commit_group", "wait_all"}).empty()) {
    lowerCopy(site);
  }
}

constexpr std::array kAsyncCopyForms =
    std::to_array<InstructionForm>({{"cp", lowerAsync, Guarding::Branch}});

}  // namespace

Family asyncCopyInstructions() { return kAsyncCopyForms; }

}  // namespace anywarp::compiler::lowering
