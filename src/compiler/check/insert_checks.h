#pragma once

#include "compiler/ir/thread_ir.h"

namespace anywarp::compiler {

/// Has a function call Service::Check at its accesses, its synchronizations with other threads, and
/// where an unwritten value decides its way (protocol/checks.h). Leaves all accesses generic. Runs
/// after every pass that moves or merges them.
void insertChecks(llvm::Function& function, CheckTable& table);

}  // namespace anywarp::compiler
