#pragma once

#include "math/random/sequence.h"

namespace anywarp::math {

std::shared_ptr<Sequence> pseudorandomSequence(const SequenceStart& start);
std::shared_ptr<Sequence> sobolSequence(const SequenceStart& start);

}  // namespace anywarp::math
