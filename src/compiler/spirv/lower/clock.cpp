#include "compiler/spirv/lower/clock.h"

namespace anywarp::compiler::spirv {

Expr readClock(llvm::IRBuilderBase& ir, const Traits& traits) {
  if (traits.clock == vulkan::Clock::None) {
    throw Refusal("it reads a clock, and this device has none");
  }
  const spv::Scope scope =
      traits.clock == vulkan::Clock::Device ? spv::ScopeDevice : spv::ScopeSubgroup;
  return instruction(spv::OpReadClockKHR, ir.getInt64Ty(), {integer(ir, 32, scope)}, false) *
         traits.tickNanoseconds;
}

}  // namespace anywarp::compiler::spirv
