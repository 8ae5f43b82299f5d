#include "compiler/gpu/expand_bulk_copies.h"

#include "protocol/bulk_copy.h"

namespace anywarp::compiler {
namespace {

void storeWords(Expr to, Expr bytes, llvm::function_ref<Expr(Expr offset)> wordAt) {
  const Expr end = bytes.resized(32);
  runIf(end != 0, [&] {
    repeat(end.like(0), [&](Expr offset) {
      const Expr word = wordAt(offset.resized(64));
      store(to + offset.resized(64), kGenericSpace, word);
      const Expr next = offset + sizeof(uint32_t);
      return Step{next, below(next, end)};
    });
  });
}

void expandBulkService(Service service, llvm::ArrayRef<Expr> in) {
  switch (service) {
    case Service::CopyBulk:
      if (in[3].constant() != kEveryByte) {
        throw Refusal("it copies in bulk under a mask of bytes");
      }
      storeWords(in[0], in[2], [&](Expr offset) { return load(in[1] + offset, kGenericSpace); });
      return;
    case Service::ClearBulk:
      storeWords(in[0], in[1], [](Expr offset) { return integer(offset.builder(), 32, 0); });
      return;
    case Service::ReduceBulk:
      throw Refusal("it uses cp.reduce.async.bulk");
    default:
      throw Refusal("it copies through a tensor map");
  }
}

}  // namespace

void expandBulkCopies(llvm::Function& function) {
  rewrite(function, [](llvm::IRBuilderBase& ir, llvm::Instruction& call) -> std::optional<Expr> {
    if (intrinsicOf(call) != Intrinsic::Service) {
      return std::nullopt;
    }
    const auto service = static_cast<Service>(constantOperand(call, 0));
    if (!movesInBulk(service)) {
      return std::nullopt;
    }
    const Exprs operands = operandsOf(ir, call);
    expandBulkService(service, llvm::ArrayRef(operands).drop_front());
    return integer(ir, 64, 0);
  });
}

}  // namespace anywarp::compiler
