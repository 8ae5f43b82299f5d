// A draft's final code comes from the finisher (finisher.h). If the draft runs for long, the
// program has it compiled at once instead.
#pragma once

#include <functional>
#include <memory>

#include "compilation/kernel_cache.h"

namespace anywarp {

/// `finish` compiles the final code, which the finisher would store under `key`.
std::shared_ptr<Draft> watchDraft(const CacheKey& key, std::function<CompiledKernel()> finish);

}  // namespace anywarp
