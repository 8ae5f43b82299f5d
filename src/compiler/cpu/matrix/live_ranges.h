// Where in a function its values are live.
#pragma once

#include <map>

#include "compiler/ir/llvm.h"

namespace anywarp::compiler {

/// A set of positions, as runs that do not touch.
class LiveRange {
 public:
  /// From `begin`, up to but without `end`.
  void add(unsigned begin, unsigned end);
  void add(const LiveRange& other);

  bool overlaps(const LiveRange& other) const;
  size_t runCount() const { return ends_.size(); }

 private:
  bool overlaps(unsigned begin, unsigned end) const;

  std::map<unsigned, unsigned> ends_;  // by where they begin
};

/// Numbers a function's instructions. A value lives from the position that defines it, up to that
/// of a reader, whose result can so take its place. A block's phis are all defined at its start,
/// and read at the ends of the blocks before it.
class Positions {
 public:
  explicit Positions(const llvm::Function& function);

  unsigned of(const llvm::Instruction& instruction) const { return positions_.at(&instruction); }

  /// `readers` stand for the instructions before which the value is needed. For a phi's use, that
  /// is the terminator of the incoming block.
  LiveRange rangeOf(const llvm::Instruction& definition,
                    llvm::ArrayRef<const llvm::Instruction*> readers) const;

 private:
  llvm::DenseMap<const llvm::Instruction*, unsigned> positions_;
};

}  // namespace anywarp::compiler
