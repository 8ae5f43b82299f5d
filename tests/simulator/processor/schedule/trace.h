// SIMULATOR_TRACE: prints each instruction of one workgroup, with the registers that it names.
#pragma once

#include "schedule/workgroup.h"

namespace simulator {

bool tracesAnything();
bool isTraced(std::string_view kernel);
bool isTraced(const Position& position);

/// After the instruction at that address has run.
void trace(const ResidentWave& wave, uint64_t address);

}  // namespace simulator
