#include <nccl_device/host.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "api/library_services.h"
#include "api/nccl/group.h"
#include "collectives/rendezvous.h"
#include "runtime/rejection.h"
#include "support/bytes.h"
#include "support/process_wide.h"

namespace anywarp {
namespace {

using collectives::Communicator;
using collectives::RendezvousId;
using nccl::Rank;

constexpr std::string_view kIdMark = "anywarp1";
constexpr int kMostRanks = 1 << 16;

struct Ranks {
  Ranks() {
    // The others must not take a rank for dead because it has finished first.
    on_exit(
        [](int status, void* argument) {
          auto& ranks = *static_cast<Ranks*>(argument);
          if (status == 0 && ranks.process == getpid()) {
            const std::scoped_lock lock(ranks.mutex);
            for (const auto& [handle, rank] : ranks.byHandle) {
              rank->communicator->leave();
            }
          }
        },
        this);
  }

  pid_t process = getpid();
  std::mutex mutex;
  std::map<ncclComm_t, std::shared_ptr<Rank>> byHandle;
};

RendezvousId rendezvousIn(const ncclUniqueId& id) {
  const std::string_view bytes(static_cast<const char*>(id.internal), sizeof id.internal);
  nccl::demand(bytes.starts_with(kIdMark),
               "the unique id did not come from ncclGetUniqueId under anywarp");
  return decode<RendezvousId>(bytes.substr(kIdMark.size()));
}

bool blocks(const ncclConfig_t* config, bool otherwise) {
  if (config != nullptr) {
    nccl::demand(config->magic == NCCL_API_MAGIC,
                 "the configuration lacks NCCL_CONFIG_INITIALIZER");
    nccl::demand(
        config->blocking == NCCL_CONFIG_UNDEF_INT || config->blocking == 0 || config->blocking == 1,
        "`blocking` must be 0 or 1");
  }
  if (const char* given = std::getenv("NCCL_COMM_BLOCKING"); given != nullptr && *given != '\0') {
    return *given != '0';
  }
  return config != nullptr && config->blocking != NCCL_CONFIG_UNDEF_INT ? config->blocking != 0
                                                                        : otherwise;
}

/// On the thread's device. Does not wait for the others.
std::shared_ptr<Rank> makeRank(ncclComm_t& handle, const RendezvousId& rendezvous, uint32_t number,
                               uint32_t size, bool blocking) {
  auto rank = std::make_shared<Rank>();
  throwIfFailed(anywarp_service_entries.open());
  nccl::checkDriver(cuCtxGetCurrent(&rank->context));
  nccl::checkDriver(cuCtxGetDevice(&rank->device));
  rank->blocking = blocking;
  rank->communicator = std::make_shared<Communicator>(rendezvous, number, size);
  auto& ranks = processWide<Ranks>();
  const std::scoped_lock lock(ranks.mutex);
  handle = reinterpret_cast<ncclComm_t>(rank.get());
  return ranks.byHandle[handle] = rank;
}

ncclResult_t awaitIfBlocking(const std::shared_ptr<Rank>& rank) {
  if (!rank->blocking) {
    return ncclInProgress;
  }
  nccl::addToGroup([rank] { rank->communicator->awaitReady(); });
  return ncclSuccess;
}

void endRank(ncclComm_t handle) {
  const std::shared_ptr<Rank> rank = nccl::rankFor(handle);
  rank->communicator->leave();
  auto& ranks = processWide<Ranks>();
  const std::scoped_lock lock(ranks.mutex);
  ranks.byHandle.erase(handle);
}

/// Tells the children of one kind apart, in a way that all who take part agree on.
RendezvousId nextChildOf(Rank& parent, std::vector<int64_t> kind) {
  const std::scoped_lock lock(parent.mutex);
  kind.push_back(parent.offspring[kind]++);
  return derivedRendezvous(parent.communicator->rendezvous(), kind);
}

struct SplitChoice {
  int64_t color;
  int64_t key;
};

void joinSplit(const Rank& parent, const RendezvousId& split, std::span<const SplitChoice> choices,
               ncclComm_t& handle, bool blocking) {
  const uint32_t own = parent.communicator->rank();
  const auto [color, key] = choices[own];
  uint32_t size = 0;
  uint32_t before = 0;
  for (uint32_t other = 0; other < choices.size(); ++other) {
    if (choices[other].color == color) {
      ++size;
      before += std::pair(choices[other].key, other) < std::pair(key, own) ? 1 : 0;
    }
  }
  if (color != NCCL_SPLIT_NOCOLOR) {
    const nccl::ContextScope scope(parent.context);
    makeRank(handle, derivedRendezvous(split, std::array{color}), before, size, blocking)
        ->communicator->awaitReady();
  }
}

}  // namespace

std::shared_ptr<Rank> nccl::rankFor(ncclComm_t handle) {
  auto& ranks = processWide<Ranks>();
  const std::scoped_lock lock(ranks.mutex);
  const auto found = ranks.byHandle.find(handle);
  demand(found != ranks.byHandle.end(), "the communicator is not one, or has been destroyed");
  return found->second;
}

void nccl::ncclGetUniqueId(ncclUniqueId* id) {
  pointee(id) = {};
  (std::string(kIdMark) + encode(collectives::newRendezvous()))
      .copy(static_cast<char*>(id->internal), sizeof id->internal);
}

ncclResult_t nccl::ncclCommInitRankConfig(ncclComm_t* handle, int size, ncclUniqueId id, int rank,
                                          ncclConfig_t* config) {
  pointee(handle) = nullptr;
  demand(rank >= 0 && rank < size && size <= kMostRanks,
         "the rank is not below the number of ranks");
  const bool blocking = blocks(config, true);
  return awaitIfBlocking(
      makeRank(*handle, joinRendezvous(rendezvousIn(id), rank), rank, size, blocking));
}

ncclResult_t nccl::ncclCommInitRank(ncclComm_t* handle, int size, ncclUniqueId id, int rank) {
  return nccl::ncclCommInitRankConfig(handle, size, id, rank, nullptr);
}

/// One hub serves any number of ranks.
ncclResult_t nccl::ncclCommInitRankScalable(ncclComm_t* handle, int size, int rank, int idCount,
                                            ncclUniqueId* ids, ncclConfig_t* config) {
  expect(idCount > 0);
  return nccl::ncclCommInitRankConfig(handle, size, pointee(ids), rank, config);
}

void nccl::ncclCommInitAll(ncclComm_t* handles, int count, const int* devices) {
  expect(handles != nullptr && count > 0 && count <= kMostRanks);
  throwIfFailed(anywarp_service_entries.open());
  std::vector<CUcontext> contexts(count);
  for (int rank = 0; rank < count; ++rank) {
    demand(cuDevicePrimaryCtxRetain(&contexts[rank], devices != nullptr ? devices[rank] : rank) ==
               CUDA_SUCCESS,
           "there is no such device. See --devices");
  }
  const RendezvousId rendezvous = collectives::newRendezvous();
  std::vector<std::shared_ptr<Rank>> ranks;
  for (int rank = 0; rank < count; ++rank) {
    const ContextScope scope(contexts[rank]);
    ranks.push_back(makeRank(handles[rank], joinRendezvous(rendezvous, rank), rank, count, true));
  }
  std::ranges::for_each(ranks, awaitIfBlocking);
}

void nccl::ncclCommSplit(ncclComm_t handle, int color, int key, ncclComm_t* child,
                         ncclConfig_t* config) {
  const std::shared_ptr<Rank> parent = rankFor(handle);
  pointee(child) = nullptr;
  demand(color >= NCCL_SPLIT_NOCOLOR, "the color is negative");
  const bool blocking = blocks(config, parent->blocking);
  const uint32_t size = parent->communicator->size();
  // The last is this rank's own.
  const auto choices =
      std::make_shared<std::vector<SplitChoice>>(size + 1, SplitChoice{color, key});
  const auto share = prepareOnHost(parent->communicator,
                                   {{collectives::Operation::Kind::AllGather, sizeof(SplitChoice)},
                                    reinterpret_cast<Address>(&choices->back()),
                                    reinterpret_cast<Address>(choices->data())});
  addToGroup([=, split = nextChildOf(*parent, {})] {
    share();
    joinSplit(*parent, split, std::span(*choices).first(size), *child, blocking);
  });
}

/// It needs nothing of the parent's other ranks, which may be dead.
ncclResult_t nccl::ncclCommShrink(ncclComm_t handle, int* excluded, int count, ncclComm_t* child,
                                  ncclConfig_t* config, int flags) {
  const std::shared_ptr<Rank> parent = rankFor(handle);
  Communicator& old = *parent->communicator;
  pointee(child) = nullptr;
  expect(excluded != nullptr && count > 0);
  const std::set<int64_t> gone(excluded, excluded + count);
  demand(
      *gone.begin() >= 0 && std::cmp_less(*gone.rbegin(), old.size()) && !gone.contains(old.rank()),
      "the ranks to leave out must be other ranks of this communicator");
  const ContextScope scope(parent->context);
  const std::shared_ptr<Rank> rank =
      makeRank(*child, nextChildOf(*parent, {gone.begin(), gone.end()}),
               old.rank() - std::distance(gone.begin(), gone.lower_bound(old.rank())),
               old.size() - gone.size(), blocks(config, parent->blocking));
  if ((flags & NCCL_SHRINK_ABORT) != 0) {
    old.leave();
  }
  return awaitIfBlocking(rank);
}

void nccl::ncclCommFinalize(ncclComm_t handle) {
  addToGroup([rank = rankFor(handle)] { rank->communicator->awaitIdle(); });
}

void nccl::ncclCommDestroy(ncclComm_t handle) {
  if (handle != nullptr) {
    addToGroup([handle, rank = rankFor(handle)] {
      rank->communicator->awaitIdle();
      endRank(handle);
    });
  }
}

void nccl::ncclCommAbort(ncclComm_t handle) {
  if (handle != nullptr) {
    endRank(handle);
  }
}

void nccl::ncclCommGetAsyncError(ncclComm_t handle, ncclResult_t* result) {
  const auto [ready, problem] = rankFor(handle)->communicator->state();
  pointee(result) = ready ? ncclSuccess : ncclInProgress;
  if (problem && problem->fault() != collectives::Fault::Aborted) {
    *result = codeFor("ncclCommGetAsyncError", *problem);
  }
}

void nccl::ncclCommCount(ncclComm_t handle, int* count) {
  pointee(count) = static_cast<int>(rankFor(handle)->communicator->size());
}

void nccl::ncclCommUserRank(ncclComm_t handle, int* rank) {
  pointee(rank) = static_cast<int>(rankFor(handle)->communicator->rank());
}

/// Every feature that it can tell of is absent.
void nccl::ncclCommQueryProperties(ncclComm_t handle, ncclCommProperties* properties) {
  constexpr size_t kHeaderBytes = offsetof(ncclCommProperties, rank);
  const std::shared_ptr<Rank> rank = rankFor(handle);
  demand(pointee(properties).magic == NCCL_API_MAGIC && properties->size > kHeaderBytes,
         "the properties lack NCCL_COMM_PROPERTIES_INITIALIZER");
  const ncclCommProperties known{.size = properties->size,
                                 .magic = properties->magic,
                                 .version = properties->version,
                                 .rank = static_cast<int>(rank->communicator->rank()),
                                 .nRanks = static_cast<int>(rank->communicator->size()),
                                 .cudaDev = rank->device,
                                 .nvmlDev = rank->device,
                                 .commHash = rank->communicator->rendezvous().number};
  std::memcpy(properties, &known, std::min(known.size, sizeof known));
}

void nccl::ncclCommCuDevice(ncclComm_t handle, int* device) {
  pointee(device) = rankFor(handle)->device;
}

}  // namespace anywarp
