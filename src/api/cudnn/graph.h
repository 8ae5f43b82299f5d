// Graphs of convolutions and pointwise operations. Nothing is fused: they run one after the other.
#pragma once

#include "api/cudnn/node.h"

namespace anywarp::math::cudnn {

/// Throws if an operation is not valid or not supported.
void checkGraph(const Node& graph);

void runGraph(const Stream& stream, const Node& graph, const Node& variantPack);

}  // namespace anywarp::math::cudnn
