// What libnvidia-ml exports. Only the generator reads this file.
#pragma once

#define NVML_NO_UNVERSIONED_FUNC_DEFS
#include <nvml.h>
