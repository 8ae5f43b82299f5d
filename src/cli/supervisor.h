#pragma once

#include <functional>

namespace anywarp::cli {

/// Whether the settings ask for a report when the program has ended.
bool needsSupervisor();

/// Calls `becomeProgram` in a child process, passes signals on to it, and reports what the journal
/// holds when it has ended. Returns its exit status, or 1 for a success with findings.
int supervise(const std::function<int()>& becomeProgram);

}  // namespace anywarp::cli
