#include "compiler/lower/module_scope.h"

#include "compiler/ir/operation.h"
#include "compiler/lower/calling_convention.h"
#include "ptx/parser.h"

namespace anywarp::compiler::lowering {
namespace {

// Far above any device's, and low enough that offsets cannot overflow.
constexpr uint64_t kMaxSharedBytes = 1 << 24;
constexpr uint32_t kLeastDynamicAlignment = 16;

bool reachesOtherBlocks(const ptx::Block& block) {
  return llvm::any_of(block.statements, [](const ptx::Statement& statement) {
    if (const auto* inner = std::get_if<ptx::Block>(&statement)) {
      return reachesOtherBlocks(*inner);
    }
    const auto* instruction = std::get_if<ptx::Instruction>(&statement);
    return instruction != nullptr &&
           (instruction->opcode == "mapa" || instruction->opcode == "getctarank" ||
            llvm::any_of(instruction->modifiers, [](std::string_view modifier) {
              return modifier.starts_with("multicast::cluster");
            }));
  });
}

}  // namespace

ModuleScope::ModuleScope(const ptx::KernelSource& source, llvm::Module& module, bool checked)
    : module_(module), checked_(checked) {
  for (const ptx::SourcePiece& piece : source.pieces) {
    globals_.push_back({ptx::parsePiece(piece), piece.unit, piece.id});
    if (piece.text.find("%reserved_smem_offset") != std::string::npos) {
      staticSharedBytes_ = sharedEnd_ = kReservedSharedBytes;
      sharedVariables_ = {{"the reserved area", 0, kReservedSharedBytes}};
    }
  }
  for (Global& global : globals_) {
    bind(global);
    const ptx::Function* function = global.asFunction();
    if (function != nullptr && function->body) {
      placeShared(*function->body);
      clusterAddresses_ |= reachesOtherBlocks(*function->body);
      if (function->isKernel && function->name == source.kernel) {
        kernel_ = &global;
      }
    } else if (const ptx::Variable* variable = global.asVariable()) {
      placeShared(*variable);
    }
  }
  staticSharedBytes_ = llvm::alignTo(staticSharedBytes_, dynamicAlignment_);
  sharedEnd_ = llvm::alignTo(sharedEnd_, dynamicAlignment_);
  if (kernel_ == nullptr) {
    fail(Status::InvalidPtx, "the PTX does not define the kernel {}", source.kernel);
  }
}

void ModuleScope::bind(Global& global) {
  const auto keyOf = [&](const auto& declaration) {
    return std::pair(declaration.linkage == ptx::Linkage::Internal ? global.unit : kExported,
                     declaration.name);
  };
  if (const ptx::Function* function = global.asFunction()) {
    names_[keyOf(*function)] = &global;
  } else if (const ptx::Variable* variable = global.asVariable()) {
    if (variable->space != ptx::StateSpace::Global && variable->space != ptx::StateSpace::Const &&
        variable->space != ptx::StateSpace::Shared) {
      ptx::failAtLine(variable->line,
                      formatted("{} must be declared inside a function", variable->name),
                      Status::UnsupportedPtx);
    }
    names_[keyOf(*variable)] = &global;
  } else {
    const auto& alias = std::get<ptx::Alias>(global.declaration);
    const bool internal = names_.contains({global.unit, alias.name});
    names_[{internal ? global.unit : kExported, alias.name}] = &global;
  }
}

Global* ModuleScope::find(uint32_t unit, std::string_view name) const {
  const auto lookUp = [&](uint32_t from, std::string_view wanted) -> Global* {
    auto found = names_.find({from, wanted});
    if (found == names_.end()) {
      found = names_.find({kExported, wanted});
    }
    return found != names_.end() ? found->second : nullptr;
  };
  Global* global = lookUp(unit, name);
  const auto* alias = global != nullptr ? std::get_if<ptx::Alias>(&global->declaration) : nullptr;
  return alias != nullptr ? lookUp(global->unit, alias->target) : global;
}

llvm::Function* ModuleScope::functionOf(Global& global) {
  if (global.function == nullptr) {
    const ptx::Function& syntax = *global.asFunction();
    llvm::FunctionType* type =
        functionTypeOf(syntax.isKernel ? ptx::Signature{} : syntax.signature, module_.getContext());
    global.function = createThreadFunction(module_, type, syntax.name);
    undefined_.push_back(&global);
  }
  return global.function;
}

Global* ModuleScope::nextToDefine() {
  if (undefined_.empty()) {
    return nullptr;
  }
  Global* next = undefined_.front();
  undefined_.pop_front();
  return next;
}

void ModuleScope::placeShared(const ptx::Variable& variable) {
  if (variable.space != ptx::StateSpace::Shared) {
    return;
  }
  if (variable.linkage == ptx::Linkage::Extern) {
    dynamicAlignment_ = std::max({dynamicAlignment_, variable.alignment, kLeastDynamicAlignment});
    return;
  }
  const uint64_t offset = llvm::alignTo(sharedEnd_, variable.alignment);
  if (offset + variable.bytes() > kMaxSharedBytes) {
    ptx::failAtLine(variable.line, formatted("{} does not fit in shared memory", variable.name),
                    Status::OutOfResources);
  }
  sharedOffsets_[&variable] = offset;
  sharedVariables_.emplace_back(std::string(variable.name), offset, variable.bytes());
  sharedEnd_ = offset + variable.bytes() + (checked_ ? kVariableGuardBytes : 0);
  staticSharedBytes_ = llvm::alignTo(staticSharedBytes_, variable.alignment) + variable.bytes();
}

void ModuleScope::placeShared(const ptx::Block& block) {
  for (const ptx::Statement& statement : block.statements) {
    if (const auto* variable = std::get_if<ptx::Variable>(&statement)) {
      placeShared(*variable);
    } else if (const auto* inner = std::get_if<ptx::Block>(&statement)) {
      placeShared(*inner);
    }
  }
}

uint32_t ModuleScope::sharedOffsetOf(const ptx::Variable& variable) const {
  return sharedOffsets_.lookup_or(&variable, sharedEnd_);
}

}  // namespace anywarp::compiler::lowering
