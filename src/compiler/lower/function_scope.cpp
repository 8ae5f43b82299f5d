#include "compiler/lower/function_scope.h"

#include "compiler/ir/operation.h"
#include "compiler/lower/calling_convention.h"
#include "compiler/lower/cluster_values.h"
#include "protocol/texture.h"

namespace anywarp::compiler::lowering {
namespace {

// Twice what a GPU allows a thread.
constexpr uint64_t kMaxLocalBytes = 1 << 20;
constexpr size_t kMaxRangeDigits = 10;

}  // namespace

FunctionScope::FunctionScope(ModuleScope& module, Global& function)
    : module_(module),
      syntax_(*function.asFunction()),
      unit_(function.unit),
      builder_(llvm::BasicBlock::Create(function.function->getContext(), "", function.function)),
      entry_(builder_.getContext()),
      scopes_(1) {
  llvm::BasicBlock* body = newBlock(builder_);
  entry_.SetInsertPoint(builder_.CreateBr(body));
  builder_.SetInsertPoint(body);
  if (syntax_.isKernel) {
    bindKernelParameters();
  } else {
    bindFunctionParameters(*function.function);
  }
}

void FunctionScope::bindKernelParameters() {
  const std::vector<uint32_t> offsets = ptx::parameterOffsets(syntax_);
  for (const auto& [parameter, offset] : llvm::zip(syntax_.signature.parameters, offsets)) {
    if (parameter.space != ptx::StateSpace::Param) {
      ptx::failAtLine(parameter.line, "a kernel's parameters must be in the .param space");
    }
    bind(parameter.name, Storage{.variable = &parameter, .place = offset}, parameter.line);
  }
}

void FunctionScope::bindFunctionParameters(llvm::Function& function) {
  Exprs arguments;
  for (llvm::Argument& argument : function.args()) {
    arguments.emplace_back(builder_, &argument);
  }
  llvm::ArrayRef<Expr> rest = arguments;
  for (const ptx::Variable& parameter : syntax_.signature.parameters) {
    declare(parameter);
    writeWords(find(parameter.name), parameter, rest);
  }
  for (const ptx::Variable& result : syntax_.signature.results) {
    declare(result);
    results_.push_back(find(result.name));
  }
}

void FunctionScope::open(const ptx::Block& block) {
  scopes_.emplace_back();
  for (const ptx::Statement& statement : block.statements) {
    if (const auto* label = std::get_if<ptx::Label>(&statement)) {
      llvm::BasicBlock* target = newBlock(builder_);
      target->setName(label->name);
      bind(label->name, target, label->line);
    } else if (const auto* prototype = std::get_if<ptx::Prototype>(&statement)) {
      bind(prototype->name, prototype, syntax_.line);
    } else if (const auto* list = std::get_if<ptx::TargetList>(&statement)) {
      bind(list->name, list, syntax_.line);
    }
  }
}

void FunctionScope::bind(std::string_view name, Binding binding, uint32_t line) {
  if (!scopes_.back().names.try_emplace(name, binding).second) {
    ptx::failAtLine(line, formatted("{} is declared twice", name));
  }
}

void FunctionScope::declare(const ptx::Variable& variable) {
  const auto refuse = [&](std::string_view reason, Status status = Status::UnsupportedPtx) {
    ptx::failAtLine(variable.line, formatted("{}: {}", variable.name, reason), status);
  };
  if (variable.space == ptx::StateSpace::Reg) {
    if (!variable.dimensions.empty() ||
        (ptx::bitsOf(variable.type) < 8 && variable.type != ptx::Type::Pred)) {
      refuse("a register cannot have this type", Status::InvalidPtx);
    }
    if (variable.range) {
      scopes_.back().ranges[variable.name] = &variable;
    } else {
      bind(variable.name, newRegister(variable), variable.line);
    }
    return;
  }
  Storage storage{.variable = &variable};
  if (variable.space == ptx::StateSpace::Local || variable.space == ptx::StateSpace::Param) {
    const bool isLocal = variable.space == ptx::StateSpace::Local;
    localBytes_ += isLocal ? variable.bytes() : 0;
    if (std::max(localBytes_, variable.bytes()) > kMaxLocalBytes) {
      refuse(formatted("more than the limit of {} bytes of local memory", kMaxLocalBytes),
             Status::OutOfResources);
    }
    // A parameter is moved in words, whose size the other side's declaration may decide.
    storage.local = allocate(variable.bytes(), std::max(variable.alignment, isLocal ? 1U : 8U));
    if (isLocal && module_.checked()) {
      storage.local->setMetadata(kVariableMetadata, llvm::MDNode::get(entry_.getContext(), {}));
    }
  } else if (variable.isAllocated()) {
    const Global* hoisted =
        module_.find(unit_, ptx::innerVariableName(syntax_.name, innerVariables_++));
    if (hoisted == nullptr || hoisted->asVariable() == nullptr) {
      refuse("the module has no memory for it", Status::InvalidPtx);
    }
    storage = {.variable = hoisted->asVariable(), .place = hoisted->id};
  } else if (variable.space != ptx::StateSpace::Shared) {
    refuse("a variable of this state space cannot be declared in a function");
  }
  bind(variable.name, storage, variable.line);
}

Binding FunctionScope::findIn(Scope& scope, llvm::StringRef name) {
  if (const auto found = scope.names.find(name); found != scope.names.end()) {
    return found->second;
  }
  // A range's registers are made on first use. Its prefix may itself end in digits, and %r01 is
  // %r1.
  for (size_t count = 1; count < name.size() && count <= kMaxRangeDigits; ++count) {
    const llvm::StringRef digits = name.take_back(count);
    if (!llvm::isDigit(digits[0])) {
      break;
    }
    const ptx::Variable* range = scope.ranges.lookup(name.drop_back(count));
    uint32_t number = 0;
    if (range != nullptr && !digits.getAsInteger(10, number) && number < *range->range) {
      Register*& made = scope.rangeRegisters[{range, number}];
      made = made != nullptr ? made : newRegister(*range);
      return scope.names[name] = made;
    }
  }
  return {};
}

Binding FunctionScope::find(std::string_view name) {
  for (Scope& scope : llvm::reverse(scopes_)) {
    const Binding binding = findIn(scope, name);
    if (!std::holds_alternative<std::monostate>(binding)) {
      return binding;
    }
  }
  Global* global = module_.find(unit_, name);
  if (global != nullptr && global->asVariable() != nullptr) {
    return Storage{.variable = global->asVariable(), .place = global->id};
  }
  return global != nullptr && global->asFunction() != nullptr ? Binding(global) : Binding();
}

Register* FunctionScope::newRegister(const ptx::Variable& variable) {
  const uint32_t width = ptx::bitsOf(variable.type);
  llvm::Type* type = builder_.getIntNTy(std::min(width, 64U));
  if (variable.type == ptx::Type::F32 || variable.type == ptx::Type::F64) {
    type = width == 32 ? builder_.getFloatTy() : builder_.getDoubleTy();
  }
  Register& made = registers_.emplace_back();
  for (uint32_t i = 0; i < variable.vectorLength * (width == 128 ? 2 : 1); ++i) {
    made.cells.push_back(newCell(type));
  }
  return &made;
}

Cell FunctionScope::newCell(llvm::Type* type, bool zeroed) {
  const Cell cell{.home = entry_.CreateAlloca(type)};
  if (zeroed) {
    entry_.CreateStore(llvm::Constant::getNullValue(type), cell.home);
  }
  return cell;
}

llvm::AllocaInst* FunctionScope::allocate(uint64_t bytes, uint32_t alignment) {
  llvm::AllocaInst* memory = entry_.CreateAlloca(llvm::ArrayType::get(entry_.getInt8Ty(), bytes));
  memory->setAlignment(llvm::Align(alignment));
  return memory;
}

Expr FunctionScope::read(Cell& cell) {
  if (cell.block != builder_.GetInsertBlock()) {
    cell.value = builder_.CreateLoad(cell.home->getAllocatedType(), cell.home);
    cell.block = builder_.GetInsertBlock();
  }
  return {builder_, cell.value};
}

void FunctionScope::write(Cell& cell, Expr value) {
  cell.value = value.get();
  cell.block = builder_.GetInsertBlock();
  builder_.CreateStore(builder_.CreateBitCast(value.get(), cell.home->getAllocatedType()),
                       cell.home);
}

Address FunctionScope::addressOf(const Storage& storage) {
  if (storage.local != nullptr) {
    return {{builder_, storage.local}, kLocalSpace};
  }
  if (storage.variable->space == ptx::StateSpace::Shared) {
    const Expr offset = integer(builder_, 32, module_.sharedOffsetOf(*storage.variable));
    return {ownSharedAddress(module_, offset), kSharedSpace};
  }
  if (storage.variable->space == ptx::StateSpace::Param) {
    return Address(emit(builder_, Intrinsic::Parameters), kConstantSpace) + storage.place;
  }
  const Address global(emit(builder_, Intrinsic::Variable, {integer(builder_, 32, storage.place)}),
                       kGlobalSpace);
  return {global.number(), spaceOf(storage.variable->space)};
}

llvm::AllocaInst* FunctionScope::textureFetch() {
  if (textureFetch_ == nullptr) {
    textureFetch_ = allocate(sizeof(TextureFetch), alignof(TextureFetch));
  }
  return textureFetch_;
}

Cell& FunctionScope::carry() {
  if (carry_.home == nullptr) {
    carry_ = newCell(builder_.getInt1Ty(), true);
  }
  return carry_;
}

FunctionScope::DynamicStack& FunctionScope::dynamicStack() {
  if (dynamicStack_.memory == nullptr) {
    dynamicStack_ = {allocate(DynamicStack::kBytes, 16), newCell(builder_.getInt64Ty(), true)};
  }
  return dynamicStack_;
}

Exprs FunctionScope::readWords(const Binding& actual, const ptx::Variable& formal) {
  const llvm::SmallVector<Word> words = wordsOf(formal);
  Exprs values;
  if (Register* const* held = std::get_if<Register*>(&actual)) {
    for (Cell& cell : (*held)->cells) {
      values.push_back(read(cell));
    }
    return regroup(values, words.front().width);
  }
  const Address start = addressOf(std::get<Storage>(actual));
  for (const Word word : words) {
    values.push_back((start + word.offset).load(std::max(word.width, 8U)).resized(word.width));
  }
  return values;
}

void FunctionScope::writeWords(const Binding& actual, const ptx::Variable& formal,
                               llvm::ArrayRef<Expr>& words) {
  const llvm::SmallVector<Word> layout = wordsOf(formal);
  const llvm::ArrayRef<Expr> taken = words.take_front(layout.size());
  words = words.drop_front(layout.size());
  if (Register* const* held = std::get_if<Register*>(&actual)) {
    auto& cells = (*held)->cells;
    const Exprs values =
        regroup(taken, cells.front().home->getAllocatedType()->getScalarSizeInBits());
    for (auto [cell, value] : llvm::zip(cells, values)) {
      write(cell, value);
    }
    return;
  }
  const Address start = addressOf(std::get<Storage>(actual));
  for (const auto& [word, value] : llvm::zip(layout, taken)) {
    (start + word.offset).store(value.resized(std::max(word.width, 8U)));
  }
}

void FunctionScope::emitReturn() {
  Exprs words;
  for (const auto& [actual, formal] : llvm::zip(results_, syntax_.signature.results)) {
    words.append(readWords(actual, formal));
  }
  compiler::emitReturn(builder_, words);
}

}  // namespace anywarp::compiler::lowering
