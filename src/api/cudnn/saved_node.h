// A plan as text, in which XLA takes it from its compiler to its runtime.
#pragma once

#include "api/cudnn/node.h"

namespace anywarp::math::cudnn {

/// JSON that only loadNode() need understand.
std::string saveNode(const Node& node);

/// `finalize` gets each descriptor after those that it holds. Throws unless the text is ours.
Node loadNode(std::string_view text, Node (*finalize)(Node));

}  // namespace anywarp::math::cudnn
