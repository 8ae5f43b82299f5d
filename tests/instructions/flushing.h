// Some Vulkan devices take subnormals for zero, as `anywarp devices` then says. The CPU never may.
#pragma once

#include <string_view>

#include "instructions/inputs.h"

namespace anywarp::test {

bool deviceFlushes(const Format& format);

/// Whether the device flushes a format that `code` names, and an operand lies so far from 1 that a
/// subnormal may come up on the way.
bool mayMeetFlushedNumber(std::string_view code, const Operands& in);

}  // namespace anywarp::test
