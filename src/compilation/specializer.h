// Samples a kernel's launches, and has it specialized for the kinds that take long enough: by the
// finisher (finisher.h), or at once if they have taken several times what compiling would.
#pragma once

#include <memory>

#include "compilation/kernel_order.h"

namespace anywarp {

/// `general` is what `order` gave.
std::shared_ptr<Specializer> makeSpecializer(const KernelOrder& order,
                                             const CompiledKernel& general);

}  // namespace anywarp
