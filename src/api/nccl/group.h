// The calls between ncclGroupStart and ncclGroupEnd. Outside a group, each call is one by itself.
#pragma once

#include "api/nccl/rank.h"

namespace anywarp::nccl {

struct Call {
  const char* name;
  std::shared_ptr<Rank> rank;
  CUstream stream;
  collectives::Transfer transfer;
};

void addToGroup(Call call);
/// For what waits for other ranks, which may be this thread's too.
void addToGroup(std::function<void()> wait);

/// Has an open group fail as a whole when it ends.
void spoilGroup(std::exception_ptr failure);

}  // namespace anywarp::nccl
