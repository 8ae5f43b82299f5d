#pragma once

#include <curand.h>

#include "api/math/binding.h"
#include "math/random/sequence.h"

namespace anywarp::math::curand {

extern const StatusCodes kStatusCodes;
extern const Version kVersionInCuda11;
extern const Version kVersionInCuda12;
extern const Version kVersionInCuda13;

struct Generator {
  curandRngType_t type;
  bool onHost;
  Stream stream;
  uint64_t seed = 0;
  uint64_t offset = 0;      // draws move it on, so that a change of the settings keeps the place
  uint64_t wordsTaken = 0;  // of the four in Philox's turn
  curandOrdering_t order = CURAND_ORDERING_PSEUDO_DEFAULT;
  int64_t dimensions = 1;
  std::shared_ptr<Sequence> sequence;  // null after a change of the settings
  const Capabilities* gpu = nullptr;   // where the sequence's place is kept, if not on the host
  GeneratorMemory memory;

  bool isQuasirandom() const { return type >= CURAND_RNG_QUASI_DEFAULT; }
  bool isWide() const { return type >= CURAND_RNG_QUASI_SOBOL64; }
};

using math::decode;
Generator& decode(curandGenerator_t generator);

struct Decoder {
  static decltype(auto) decode(int /*position*/, auto argument) { return curand::decode(argument); }
};

}  // namespace anywarp::math::curand
