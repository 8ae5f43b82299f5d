// What the analyses find, as lines of text for tests and for whoever looks for a fault.
#pragma once

#include "compiler/ir/back_end.h"
#include "compiler/passes/lane_schedule.h"

namespace anywarp::compiler {

/// "%name", for a value or a block.
std::string labelOf(const llvm::Value& value);

/// The blocks in their order, each with where lanes are parked while it runs.
void printSchedule(llvm::raw_ostream& out, const BlockOrder& order, const LaneSchedule& schedule);

void printShapes(const LoneRun& run);
void printGuesses(const LoneRun& run);
void printLaneSchedule(const LoneRun& run);
/// Whether each loop polls, and whether it spins.
void printLoops(const LoneRun& run);
void printWaits(const LoneRun& run);
void printInteraction(const LoneRun& run);
/// For each matrix product, the row and column of each lane's elements.
void printFragments(const LoneRun& run);

}  // namespace anywarp::compiler
