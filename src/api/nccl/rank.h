#pragma once

#include "api/nccl/call.h"
#include "collectives/exchange.h"

namespace anywarp::nccl {

/// What an ncclComm_t stands for.
struct Rank {
  /// A sum of scaled inputs.
  struct Operator {
    ncclDataType_t type;
    uint64_t scale = 0;
    Address scaleOnDevice = 0;
  };

  std::shared_ptr<collectives::Communicator> communicator;
  CUcontext context = nullptr;
  CUdevice device = 0;
  bool blocking = true;

  std::mutex mutex;
  std::map<int, Operator> operators;
  std::map<std::vector<int64_t>, int64_t> offspring;  // counts the splits and shrinks of each kind
};

/// Throws for a handle that is not one.
std::shared_ptr<Rank> rankFor(ncclComm_t handle);

}  // namespace anywarp::nccl
