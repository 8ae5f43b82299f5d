#pragma once

#include "compiler/gpu/matrix/tile_exchange.h"
#include "compiler/passes/lane_analysis.h"

namespace anywarp::compiler {

constexpr uint32_t kRowsOfRegister = 8;

/// A factor whose registers all come from one load of rows, and that fills its tiles.
struct FactorOfRows {
  /// The eight rows of one register.
  struct Part {
    uint32_t firstLane;  // has the address of the first
    uint32_t line;       // of the matrix, that the first lies in
    uint32_t bytesAlong;
  };

  llvm::CallInst* load;  // a RowLoad
  bool byRows;           // its lines are rows, not columns
  llvm::SmallVector<Part> parts;
};

std::optional<FactorOfRows> asFactorOfRows(const Fragment& fragment, const Registers& registers);

/// A factor as it lies in shared memory, when its registers are loaded.
struct LoadedRows {
  llvm::CallInst* load;  // a RowLoad
  uint32_t firstLane;    // has the matrix's address
  uint32_t stride;
  bool byRows;
};

/// Whether A or B comes from one load of rows that are evenly spaced, and fills its tiles. Then the
/// cores can read it from there.
std::optional<LoadedRows> findRows(const Fragment& fragment, const Registers& registers,
                                   const LaneAnalysis& analysis);

/// What an address is in one lane. As far as it can, this repeats the arithmetic for that lane, so
/// that no register need hold the lanes' own addresses, and neighbouring matrices share a base.
Expr inLane(Expr address, uint32_t lane, const LaneAnalysis& analysis, unsigned depth = 0);

}  // namespace anywarp::compiler
