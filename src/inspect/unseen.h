// Signs that a file uses CUDA in ways that its links and its kernels do not show.
#pragma once

#include <set>

#include "inspect/binary.h"
#include "inspect/report.h"

namespace anywarp::inspect {

/// `called` are the functions of CUDA's that it is linked to, and calls.
std::vector<Unseen> unseenIn(const Binary& file, const std::set<std::string>& called,
                             bool hasStaticRuntime);

/// Whether a script names CUDA's driver or one of its compilers.
bool scriptReachesCuda(const Binary& script);

}  // namespace anywarp::inspect
