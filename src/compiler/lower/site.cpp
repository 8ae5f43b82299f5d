#include "compiler/lower/site.h"

#include "compiler/lower/cluster_values.h"
#include "compiler/lower/special_registers.h"

namespace anywarp::compiler::lowering {
namespace {

using Kind = Operand::Kind;

bool isPlainName(const Operand& operand) {
  return operand.kind == Kind::Name && !operand.inverted && !operand.negated && !operand.indexed &&
         operand.constant.bits == 0;
}

Operand withoutOffset(Operand operand) {
  operand.constant = {};
  return operand;
}

}  // namespace

Format formatOf(Type type) {
  const std::optional<Format> format = formatNamed(ptx::nameOf(type));
  require(format.has_value(), "the type is a format of numbers");
  return *format;
}

Type unsignedType(unsigned width) {
  if (width <= 16) {
    return width == 8 ? Type::U8 : Type::U16;
  }
  return width == 32 ? Type::U32 : Type::U64;
}

Site::Site(FunctionScope& function, const ptx::Instruction& instruction)
    : Modifiers(instruction), function_(function) {
  if (operandCount() >= 64) {
    invalid("too many operands");
  }
}

llvm::Type* Site::llvmType(Type type) {
  switch (type) {
    case Type::F16:
      return builder().getHalfTy();
    case Type::F32:
      return builder().getFloatTy();
    case Type::F64:
      return builder().getDoubleTy();
    default:
      return builder().getIntNTy(ptx::bitsOf(type));
  }
}

const Operand& Site::operand(size_t index) {
  if (index >= operandCount()) {
    invalid("too few operands");
  }
  operandsUsed_ |= uint64_t{1} << index;
  return instruction().operands[index];
}

Binding Site::resolve(std::string_view name) {
  const Binding binding = function_.find(name);
  if (std::holds_alternative<std::monostate>(binding)) {
    invalid(name.empty() ? "expected a name" : formatted("{} is not declared", name));
  }
  return binding;
}

llvm::MutableArrayRef<Cell> Site::cellsOf(const Operand& operand) {
  const Binding binding = operand.kind == Kind::Name ? function_.find(operand.name) : Binding();
  if (!std::holds_alternative<Register*>(binding)) {
    return {};
  }
  const llvm::MutableArrayRef<Cell> cells = std::get<Register*>(binding)->cells;
  if (operand.selector.empty()) {
    return cells;
  }
  const size_t found = operand.selector.size() == 1
                           ? std::string_view("xyzwrgba").find(operand.selector)
                           : std::string_view::npos;
  if (found == std::string_view::npos || cells.size() == 1 || found % 4 >= cells.size()) {
    invalid(formatted("{} has no element .{}", operand.name, operand.selector));
  }
  return cells.slice(found % 4, 1);
}

Expr Site::fitted(Expr value, Type type, std::string_view name) {
  const unsigned width = ptx::bitsOf(type);
  if (value.width() < width || (width == 1 && value.width() != 1)) {
    invalid(formatted("{} cannot hold a .{}", name, ptx::nameOf(type)));
  }
  if (value.width() > width) {
    value = value.bits().resized(width);
  }
  return value.with(builder().CreateBitCast(value.get(), llvmType(type)));
}

Expr Site::read(const Operand& source, Type type) {
  if (source.kind == Kind::Constant) {
    const std::optional<uint64_t> bits = source.constant.as(type);
    if (!bits) {
      invalid(formatted("a floating-point constant is no value of type .{}", ptx::nameOf(type)));
    }
    return fitted(constant(*bits, ptx::bitsOf(type)), type, "a constant");
  }
  if (source.kind == Kind::Vector && source.elements.size() == 1) {
    return read(source.elements[0], type);
  }
  if (source.kind != Kind::Name || source.negated || (source.inverted && type != Type::Pred)) {
    invalid("expected a register or a constant");
  }
  const Expr value = fitted(readName(source, type), type, source.name);
  return source.inverted ? ~value : value;
}

Expr Site::readName(const Operand& source, Type type) {
  if (const llvm::MutableArrayRef<Cell> cells = cellsOf(source); !cells.empty()) {
    if (cells.size() != 1 || source.indexed) {
      invalid(formatted("{} is not used as the register that it is", source.name));
    }
    const Expr value = function_.read(cells[0]);
    return source.constant.bits == 0 ? value : value.bits() + source.constant.bits;
  }
  const unsigned width = ptx::bitsOf(type);
  if (const std::optional<Address> address = addressOfVariable(source)) {
    return numberOf(*address, width);
  }
  if (const std::optional<Expr> special = readSpecialRegister(*this, source)) {
    return *special;
  }
  return constant(expectBinding<Global*>(source.name, "a value")->id + source.constant.bits, width);
}

Exprs Site::readElements(size_t index, Type type) {
  const Expr whole = read(index, type);
  if (!ptx::isPacked(type)) {
    return {whole};
  }
  Exprs elements = split(whole, whole.width() / 2);
  for (Expr& element : elements) {
    element = fitted(element, ptx::elementOf(type), "an element");
  }
  return elements;
}

size_t Site::lengthOf(const Operand& operand) {
  return operand.kind == Kind::Vector ? operand.elements.size()
                                      : std::max<size_t>(cellsOf(operand).size(), 1);
}

Exprs Site::readVector(const Operand& source, Type type, size_t length) {
  if (lengthOf(source) != length) {
    invalid(formatted("expected an operand of {} elements", length));
  }
  if (length == 1) {
    return {read(source, type)};
  }
  Exprs values;
  for (const Operand& element : source.elements) {
    values.push_back(read(element, type));
  }
  for (Cell& cell : cellsOf(source)) {
    values.push_back(fitted(function_.read(cell), type, source.name));
  }
  return values;
}

bool Site::isPredicate(const Operand& operand) {
  const llvm::MutableArrayRef<Cell> cells = cellsOf(operand);
  return !cells.empty() && cells[0].home->getAllocatedType()->isIntegerTy(1);
}

uint64_t Site::immediate(size_t index) {
  const Operand& source = operand(index);
  if (source.kind != Kind::Constant || !source.constant.isInteger()) {
    invalid(formatted("operand {} must be an integer constant", index + 1));
  }
  return source.constant.bits;
}

void Site::write(Cell& cell, Expr value) {
  if (writeGuard_) {
    const Expr old = function_.read(cell);
    value = select(*writeGuard_, value, old.with(builder().CreateBitCast(old.get(), value.type())));
  }
  function_.write(cell, value);
}

void Site::writeWidened(Cell& cell, Expr value, bool isSigned, std::string_view name) {
  const unsigned width = cell.home->getAllocatedType()->getScalarSizeInBits();
  if (width < value.width() || (value.width() == 1 && width != 1)) {
    invalid(formatted("{} has the wrong type for the result", name));
  }
  write(cell, width == value.width() ? value : value.bits().resized(width, isSigned));
}

void Site::write(const Operand& destination, Expr value, bool isSigned) {
  writeVector(destination, {value}, isSigned);
}

void Site::writeVector(const Operand& destination, llvm::ArrayRef<Expr> values, bool isSigned) {
  if (destination.kind == Kind::Sink) {
    return;
  }
  if (lengthOf(destination) != values.size()) {
    invalid(formatted("expected a destination of {} elements", values.size()));
  }
  if (destination.kind == Kind::Vector) {
    for (const auto& [element, value] : llvm::zip(destination.elements, values)) {
      write(element, value, isSigned);
    }
    return;
  }
  const llvm::MutableArrayRef<Cell> cells = cellsOf(destination);
  if (cells.empty() || !isPlainName(destination)) {
    resolve(destination.name);
    invalid(formatted("{} is not a register that can be written", destination.name));
  }
  for (auto [cell, value] : llvm::zip(cells, values)) {
    writeWidened(cell, value, isSigned, destination.name);
  }
}

void Site::writePair(size_t index, Expr first, llvm::function_ref<Expr()> second) {
  const Operand& destination = operand(index);
  if (destination.kind != Kind::Pair) {
    write(destination, first);
    return;
  }
  write(destination.elements[1], second());
  write(destination.elements[0], first);
}

std::optional<Address> Site::addressOfVariable(const Operand& name) {
  const Binding binding = name.kind == Kind::Name ? function_.find(name.name) : Binding();
  const auto* storage = std::get_if<Storage>(&binding);
  if (storage == nullptr) {
    return std::nullopt;
  }
  const ptx::Variable& variable = *storage->variable;
  if (ptx::kindOf(variable.type) == ptx::TypeKind::Opaque) {
    unsupported(
        formatted("{} is a texture or surface reference, which CUDA 12 removed. Use a texture or "
                  "surface object.",
                  name.name));
  }
  if (variable.linkage == ptx::Linkage::Extern &&
      (variable.space != StateSpace::Shared || variable.bytes() != 0)) {
    invalid(formatted("no module defines the variable {}", name.name), Status::UnresolvedSymbol);
  }
  if (!name.selector.empty()) {
    unsupported(formatted("{} cannot be used in this way", name.name));
  }
  const Address start = function_.addressOf(*storage);
  if (!name.elements.empty()) {
    const Expr index = readAddressValue(name.elements[0]) + name.constant.bits;
    return start + index.resized(64, true) * variable.elementBytes();
  }
  return start +
         static_cast<int64_t>(name.constant.bits * (name.indexed ? variable.elementBytes() : 1));
}

void Site::checkAddressWidth(Space space, unsigned width) {
  if ((space == kGenericSpace || space == kGlobalSpace) && width < 64) {
    invalid("a global or generic address needs 64 bits");
  }
  if (space != kSharedSpace && width < 32) {
    unsupported("only shared memory has 16-bit addresses. Use a wider register.");
  }
  if (function_.module().clusterAddresses() && width < 32) {
    unsupported("a cluster's shared memory has no 16-bit addresses. Use a wider register.");
  }
}

Expr Site::numberOf(const Address& address, unsigned width) {
  checkAddressWidth(address.space(), width);
  return function_.module().shortAddresses().expose(address).resized(width);
}

Address Site::addressAt(Expr number, int64_t offset, StateSpace space) {
  checkAddressWidth(spaceOf(space), number.width());
  const auto isConstant = [](const Global& global) {
    return global.asVariable() != nullptr && global.asVariable()->space == StateSpace::Const;
  };
  if (space == StateSpace::Const && number.width() < 64 &&
      llvm::none_of(function_.module().globals(), isConstant)) {
    unsupported("a 32-bit constant address needs its variable to be named in the same kernel");
  }
  return function_.module().shortAddresses().accept(number, offset, space);
}

Expr Site::readAddressValue(const Operand& source) {
  const llvm::MutableArrayRef<Cell> cells = cellsOf(source);
  const unsigned width =
      cells.empty() ? 64 : cells[0].home->getAllocatedType()->getScalarSizeInBits();
  return read(source, unsignedType(std::max(width, 16U)));
}

Address Site::address(size_t index, StateSpace space) {
  const Operand& brackets = operand(index);
  if (!brackets.indexed && (brackets.kind != Kind::Address || brackets.elements.size() != 1)) {
    invalid(formatted("operand {} must be an address in brackets", index + 1));
  }
  return addressIn(brackets.indexed ? brackets : brackets.elements[0], space);
}

Address Site::addressIn(const Operand& inner, StateSpace space) {
  const Space wanted = spaceOf(space);
  if (const std::optional<Address> named = addressOfVariable(inner)) {
    const bool callParameter = space == StateSpace::Param && named->space() == kLocalSpace;
    if (wanted != kGenericSpace && wanted != named->space() && !callParameter) {
      invalid(formatted("{} is in another state space", inner.name));
    }
    return *named;
  }
  if (space == StateSpace::Param && !function_.isKernel() && !has("param::entry")) {
    space = StateSpace::Local;
  }
  const bool hasOffset = inner.kind == Kind::Name;
  if (!hasOffset && space == StateSpace::Shared) {
    return {ownSharedAddress(function_.module(), read(inner, Type::U32)), kSharedSpace};
  }
  const Expr base = readAddressValue(hasOffset ? withoutOffset(inner) : inner);
  return addressAt(base, static_cast<int64_t>(hasOffset ? inner.constant.bits : 0), space);
}

Address Site::sharedAddress(size_t index) {
  // CCCL gives cp.async.mbarrier.arrive a shared address of 32 bits, but no state space.
  const Operand& brackets = operand(index);
  const llvm::MutableArrayRef<Cell> base =
      cellsOf(brackets.elements.empty() ? brackets : brackets.elements[0]);
  const bool isShort = !base.empty() && base[0].home->getAllocatedType()->isIntegerTy(32);
  const StateSpace named = stateSpace();
  const Address place =
      address(index, named == StateSpace::Generic && isShort ? StateSpace::Shared : named);
  if (place.space() != kSharedSpace && place.space() != kGenericSpace) {
    invalid("the address must be in shared memory");
  }
  return place.in(kSharedSpace);
}

void Site::markElement(llvm::Value* access, uint32_t bytes, uint32_t offset) {
  const llvm::Type* type = llvm::getLoadStoreType(access);
  if (function_.module().checked() || type->getScalarSizeInBits() < 8 * bytes) {
    const auto number = [&](uint32_t it) { return llvm::ValueAsMetadata::get(constant(it).get()); };
    llvm::cast<llvm::Instruction>(access)->setMetadata(
        kElementMetadata, llvm::MDNode::get(access->getContext(), {number(bytes), number(offset)}));
  }
}

void Site::markVolatile(llvm::Instruction& access) {
  if (function_.module().checked()) {
    access.setMetadata(kVolatileMetadata, llvm::MDNode::get(access.getContext(), {}));
  }
}

std::optional<Expr> Site::guard() {
  if (instruction().guard.empty()) {
    return std::nullopt;
  }
  return read({.inverted = instruction().guardInverted, .name = instruction().guard}, Type::Pred);
}

void Site::finish() const {
  checkAllTaken();
  if (operandsUsed_ != (uint64_t{1} << operandCount()) - 1) {
    invalid("too many operands");
  }
}

}  // namespace anywarp::compiler::lowering
