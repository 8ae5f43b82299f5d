#include "compiler/gpu/resolve_spaces.h"

#include "compiler/gpu/coherence.h"
#include "compiler/gpu/device_addresses.h"
#include "compiler/gpu/generic_access.h"
#include "compiler/gpu/provenance.h"

namespace anywarp::compiler {
namespace {

using llvm::Instruction;

Expr copyAccess(Instruction& access, Expr address, unsigned space) {
  llvm::Value* pointer = pointerTo(address, space);
  Instruction* copy = address.builder().Insert(access.clone());
  pointerUse(*copy).set(pointer);
  if (accessedSpace(access) == kConstantSpace) {
    markReadOnly(*copy);
  }
  return copy->getType()->isVoidTy() ? Expr() : address.with(copy);
}

/// Leaves loads and stores of naturally aligned integers.
std::optional<Expr> accessAsIntegers(llvm::IRBuilderBase& ir, Instruction& access) {
  if (!isAccess(access)) {
    return std::nullopt;
  }
  llvm::Type* type = accessedType(access);
  const unsigned width = access.getDataLayout().getTypeStoreSizeInBits(type);
  require(width <= 64, "wide accesses have been split");
  if (!llvm::isa<llvm::LoadInst, llvm::StoreInst>(access) || access.isAtomic()) {
    return std::nullopt;
  }
  const unsigned piece = llvm::MinAlign(width, 8 * llvm::getLoadStoreAlignment(&access).value());
  if (type->isIntegerTy(piece)) {
    return std::nullopt;
  }
  const Expr address = addressOf(ir, pointerUse(access));
  llvm::Type* bits = ir.getIntNTy(access.getDataLayout().getTypeSizeInBits(type));
  const auto pieceAt = [&](unsigned bit) { return bit == 0 ? address : address + bit / 8; };
  if (llvm::isa<llvm::StoreInst>(access)) {
    const Expr whole =
        Expr(ir, ir.CreateBitOrPointerCast(access.getOperand(0), bits)).resized(width);
    for (unsigned bit = 0; bit < width; bit += piece) {
      store(pieceAt(bit), accessedSpace(access), (bit == 0 ? whole : whole >> bit).resized(piece));
    }
    return Expr();
  }
  Expr whole = load(address, accessedSpace(access), piece).resized(width);
  for (unsigned bit = piece; bit < width; bit += piece) {
    whole = whole | (load(pieceAt(bit), accessedSpace(access), piece).resized(width) << bit);
  }
  return whole.with(ir.CreateBitOrPointerCast(ir.CreateTrunc(whole.get(), bits), type));
}

/// Local memory is an array of words. Nothing else can reach it, so a part of one can be replaced.
Expr accessLocal(Instruction& access, Expr address) {
  const unsigned width = accessedType(access)->getIntegerBitWidth();
  const auto [base, constant] = splitOffset(address.get());
  const Expr offset =
      address.with(base).resized(32) + static_cast<uint32_t>(constant - kFirstLocalAddress);
  const Expr index = width >= 32 ? divideExactly(offset, 2) : offset >> 2;
  const Expr shift = (offset & 3) << 3;
  if (llvm::isa<llvm::LoadInst>(access)) {
    const Expr word = load(index, kLocalArray);
    if (width == 64) {
      return join({word, load(index + 1, kLocalArray)});
    }
    return width == 32 ? word : (word >> shift).resized(width);
  }
  const Expr value = address.with(access.getOperand(0));
  if (width < 32) {
    const Expr kept = load(index, kLocalArray) & ~(((1U << width) - 1) << shift);
    store(index, kLocalArray, kept | (value.resized(32) << shift));
    return {};
  }
  for (const auto [number, word] : llvm::enumerate(split(value, 32))) {
    store(index + number, kLocalArray, word);
  }
  return {};
}

class SpaceResolver {
 public:
  SpaceResolver(llvm::Function& kernel, const MemoryUse& use, bool scattered)
      : use_(use), provenance_(kernel), addresses_(kernel, scattered) {}

  std::optional<Expr> resolve(llvm::IRBuilderBase& ir, Instruction& access) {
    if (!isAccess(access) || accessedSpace(access) == kSharedSpace ||
        accessedSpace(access) >= kBufferSpace) {
      return std::nullopt;
    }
    const unsigned sources = provenance_.of(pointerUse(access));
    const Expr address = addressOf(ir, pointerUse(access));
    if (accessedSpace(access) == kLocalSpace) {
      return accessLocal(access, address);
    }
    return accessBySpace(access, address, sources, use_, [&](Expr place, unsigned space) {
      if (space == kGlobalSpace) {
        return copyAccess(access, addresses_.of(access, place, sources), kBufferSpace);
      }
      return space == kLocalSpace ? accessLocal(access, place) : copyAccess(access, place, space);
    });
  }

 private:
  const MemoryUse& use_;
  Provenance provenance_;
  DeviceAddresses addresses_;
};

bool hasUnresolvedSpace(const Instruction& access) {
  return isAccess(access) && accessedSpace(access) < kBufferSpace &&
         accessedSpace(access) != kSharedSpace;
}

constexpr std::array kSpaceRules{
    forbid<hasUnresolvedSpace>("an access is to a buffer, to shared memory or to an array")};

}  // namespace

const Form kResolvedSpaces{"resolved spaces", kSpaceRules};

void resolveSpaces(llvm::Function& kernel, const MemoryUse& use, bool scattered) {
  rewrite(kernel, accessAsIntegers);
  SpaceResolver resolver(kernel, use, scattered);
  rewrite(kernel, [&](auto& ir, Instruction& access) { return resolver.resolve(ir, access); });
}

}  // namespace anywarp::compiler
