#pragma once

#include "driver_api.h"
#include "runtime/memory/array.h"

namespace anywarp::api {

TexelFormat texelFormatFrom(CUarray_format format, unsigned channels);
CUarray_format driverFormatOf(const TexelFormat& format);

}  // namespace anywarp::api
