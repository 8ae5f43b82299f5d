// Moves, and conversions of addresses (ISA 9.7.9.3, 9.7.9.4, 9.7.9.19, 9.7.9.20, and 9.7.17).
#include "compiler/lower/cluster_values.h"
#include "compiler/lower/instruction_set.h"

namespace anywarp::compiler::lowering {
namespace {

constexpr std::array kMovedTypes = {Type::Pred, Type::B16, Type::B32,   Type::B64, Type::B128,
                                    Type::U16,  Type::U32, Type::U64,   Type::S16, Type::S32,
                                    Type::S64,  Type::F16, Type::F16x2, Type::F32, Type::F64};
constexpr std::array kAddressTypes = {Type::U32, Type::U64};

/// How wide each of the operand's scalars is, when together they hold `type`.
unsigned partWidth(Site& site, const Operand& operand, Type type) {
  const size_t length = site.lengthOf(operand);
  const size_t width = ptx::bitsOf(type) / length;
  if (!llvm::has_single_bit(length) || width < 8 || width > 64) {
    site.invalid(formatted("a .{} cannot be cut into {} parts", ptx::nameOf(type), length));
  }
  return width;
}

void lowerMove(Site& site) {
  const uint32_t length = site.vectorLength();
  const Type type = site.type(kMovedTypes);
  const Operand& destination = site.operand(0);
  const Operand& source = site.operand(1);
  const bool packs = site.lengthOf(destination) > 1 || site.lengthOf(source) > 1;
  if (type != Type::B128 && (length > 1 || !packs)) {
    site.writeVector(destination, site.readVector(source, type, length));
    return;
  }
  const Exprs parts =
      site.readVector(source, unsignedType(partWidth(site, source, type)), site.lengthOf(source));
  site.writeVector(destination, regroup(parts, partWidth(site, destination, type)));
}

StateSpace expectSpace(Site& site) {
  const StateSpace space = site.stateSpace();
  if (space == StateSpace::Generic) {
    site.missing("a state space");
  }
  return space;
}

void lowerConvertAddress(Site& site) {
  const bool fromGeneric = site.take("to");
  const StateSpace space = expectSpace(site);
  const Expr source = site.read(1, site.type({Type::U64}));
  const Address converted = fromGeneric ? Address(source, kGenericSpace).in(spaceOf(space))
                                        : site.addressAt(source, 0, space).in(kGenericSpace);
  site.write(0, site.numberOf(converted, 64));
}

/// Constants and parameters lie in global memory, so they are known by their exact ranges.
Expr isInDeclared(Site& site, Expr address, StateSpace space) {
  FunctionScope& function = site.function();
  if (space == StateSpace::Param) {
    const Address start(emit(site.builder(), Intrinsic::Parameters), kConstantSpace);
    return below(address - start.number(),
                 ptx::parameterOffsets(*function.module().kernel().asFunction()).back());
  }
  Expr found = site.constant(0, 1);
  for (const Global& global : function.module().globals()) {
    const ptx::Variable* variable = global.asVariable();
    if (variable != nullptr && variable->space == space &&
        variable->linkage != ptx::Linkage::Extern) {
      const Address start = function.addressOf({.variable = variable, .place = global.id});
      found = below(address - start.number(), variable->bytes()) | found;
    }
  }
  return found;
}

void lowerIsSpace(Site& site) {
  const StateSpace space = expectSpace(site);
  const Expr number = site.readAddressValue(site.operand(1)).resized(64);
  const Expr pointer = number.with(Address(number, kGenericSpace).pointer());
  const auto test = [&](Intrinsic intrinsic) { return emit(site.builder(), intrinsic, {pointer}); };
  if (space == StateSpace::Shared && !site.has("shared::cluster") &&
      site.function().module().clusterAddresses()) {
    const Expr owner = rankOfOwner(Address(number, kGenericSpace).in(kSharedSpace));
    const Expr isOwn = owner == rankInCluster(site.builder());
    site.write(0, isOwn & test(Intrinsic::IsShared));
  } else if (space == StateSpace::Shared || space == StateSpace::Local) {
    site.write(0, test(space == StateSpace::Shared ? Intrinsic::IsShared : Intrinsic::IsLocal));
  } else if (space == StateSpace::Global) {
    const Expr shared = test(Intrinsic::IsShared);
    const Expr elsewhere = shared | test(Intrinsic::IsLocal);
    site.write(0, ~(elsewhere | isInDeclared(site, number, StateSpace::Const)));
  } else {
    site.write(0, isInDeclared(site, number, space));
  }
}

void lowerStackSave(Site& site) {
  const Type type = site.type(kAddressTypes);
  site.write(0,
             site.function().read(site.function().dynamicStack().used).resized(ptx::bitsOf(type)));
}

void lowerStackRestore(Site& site) {
  site.write(site.function().dynamicStack().used,
             site.read(0, site.type(kAddressTypes)).resized(64));
}

void lowerAllocate(Site& site) {
  using Stack = FunctionScope::DynamicStack;
  const Type type = site.type(kAddressTypes);
  const Expr bytes = site.read(1, type).resized(64);
  const uint64_t alignment = site.operandCount() > 2 ? site.immediate(2) : 8;
  if (!llvm::has_single_bit(alignment) || alignment > Stack::kBytes) {
    site.unsupported(formatted("the alignment must be a power of two up to {}", Stack::kBytes));
  }
  Stack& stack = site.function().dynamicStack();
  stack.memory->setAlignment(std::max(stack.memory->getAlign(), llvm::Align(alignment)));
  const Expr start = (site.function().read(stack.used) + (alignment - 1)) & -alignment;
  emitIf(below(Stack::kBytes - start, bytes),
         [&] { emitTrap(site.builder(), Trap::StackOverflow); });
  site.write(stack.used, start + bytes);
  site.write(
      0, site.numberOf(Address(bytes.with(stack.memory), kLocalSpace) + start, ptx::bitsOf(type)));
}

constexpr std::array kMoveForms = std::to_array<InstructionForm>({
    {"mov", lowerMove},
    {"cvta", lowerConvertAddress},
    {"isspacep", lowerIsSpace},
    {"stacksave", lowerStackSave},
    {"stackrestore", lowerStackRestore},
    {"alloca", lowerAllocate, Guarding::Branch},
});

}  // namespace

Family moveInstructions() { return kMoveForms; }

}  // namespace anywarp::compiler::lowering
