#pragma once

#include <deque>
#include <map>

#include "compiler/ir/thread_ir.h"
#include "compiler/lower/short_addresses.h"
#include "ptx/kernel_source.h"
#include "ptx/syntax.h"

namespace anywarp::compiler::lowering {

/// A module-level function or variable.
struct Global {
  ptx::Declaration declaration;
  uint32_t unit = 0;
  uint32_t id = 0;                     // SourcePiece::id
  llvm::Function* function = nullptr;  // once something calls it

  const ptx::Function* asFunction() const { return std::get_if<ptx::Function>(&declaration); }
  const ptx::Variable* asVariable() const { return std::get_if<ptx::Variable>(&declaration); }
};

/// What all the functions of one kernel have in common: names, and the layout of shared memory.
class ModuleScope {
 public:
  /// As on a GPU, the toolkit's headers may use this much at the start of shared memory.
  static constexpr uint32_t kReservedSharedBytes = 1024;

  ModuleScope(const ptx::KernelSource& source, llvm::Module& module, bool checked);

  /// See Scrutiny::Checks.
  bool checked() const { return checked_; }

  /// Whether the kernel may reach other blocks' shared memory. See protocol/cluster.h.
  bool clusterAddresses() const { return clusterAddresses_; }

  /// See ThreadModule::ordersForSystem.
  bool ordersForSystem() const { return ordersForSystem_; }
  void noteSystemScope() { ordersForSystem_ = true; }

  Global& kernel() { return *kernel_; }
  Global* find(uint32_t unit, std::string_view name) const;
  std::deque<Global>& globals() { return globals_; }

  ShortAddresses& shortAddresses() { return shortAddresses_; }

  /// Declares the function on first use, which also queues it for nextToDefine().
  llvm::Function* functionOf(Global& global);
  Global* nextToDefine();

  uint32_t sharedOffsetOf(const ptx::Variable& variable) const;
  uint32_t staticSharedBytes() const { return staticSharedBytes_; }
  uint32_t dynamicSharedOffset() const { return sharedEnd_; }
  const std::vector<SharedVariable>& sharedVariables() const { return sharedVariables_; }

 private:
  static constexpr uint32_t kExported = UINT32_MAX;  // in place of a unit

  void bind(Global& global);
  void placeShared(const ptx::Variable& variable);
  void placeShared(const ptx::Block& block);

  llvm::Module& module_;
  bool checked_;
  bool clusterAddresses_ = false;
  bool ordersForSystem_ = false;
  std::deque<Global> globals_;
  std::map<std::pair<uint32_t, std::string_view>, Global*> names_;
  Global* kernel_ = nullptr;
  ShortAddresses shortAddresses_;
  std::deque<Global*> undefined_;
  llvm::DenseMap<const ptx::Variable*, uint32_t> sharedOffsets_;
  std::vector<SharedVariable> sharedVariables_;
  uint32_t staticSharedBytes_ = 0;
  uint32_t sharedEnd_ = 0;  // with the guards between variables
  uint32_t dynamicAlignment_ = 1;
};

}  // namespace anywarp::compiler::lowering
