#include "collectives/worker/team.h"

#include <malloc.h>
#include <sched.h>
#include <ucs/config/global_opts.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "support/format.h"

namespace anywarp::collectives {
namespace {

using namespace std::chrono_literals;

/// In the order of Element, up to the narrow floats, and of Reduction.
constexpr std::array kDataTypes{UCC_DT_INT8,    UCC_DT_UINT8,   UCC_DT_INT32,
                                UCC_DT_UINT32,  UCC_DT_INT64,   UCC_DT_UINT64,
                                UCC_DT_FLOAT16, UCC_DT_FLOAT32, UCC_DT_FLOAT64};
constexpr std::array kOperators{UCC_OP_SUM, UCC_OP_PROD, UCC_OP_MAX,
                                UCC_OP_MIN, UCC_OP_SUM,  UCC_OP_SUM};
/// In the order of Operation::Kind. UCC has no sends but broadcasts between two ranks.
constexpr std::array kCollectives{UCC_COLL_TYPE_ALLREDUCE,      UCC_COLL_TYPE_REDUCE,
                                  UCC_COLL_TYPE_REDUCE_SCATTER, UCC_COLL_TYPE_BCAST,
                                  UCC_COLL_TYPE_ALLGATHER,      UCC_COLL_TYPE_ALLTOALL,
                                  UCC_COLL_TYPE_GATHER,         UCC_COLL_TYPE_SCATTERV,
                                  UCC_COLL_TYPE_BCAST,          UCC_COLL_TYPE_BCAST};

void check(ucc_status_t status, const char* action) {
  if (status < 0) {
    throw Failure(Fault::System, formatted("UCC cannot {}: {}", action, ucc_status_string(status)));
  }
}

/// The user's own values stand.
void configure() {
  const std::string interface = chooseInterface().name;
  for (const auto& [name, value] : std::to_array<std::pair<const char*, const char*>>({
           {"UCX_NET_DEVICES", interface.c_str()},
           {"UCX_TLS", "self,posix,tcp"},
           {"UCX_MM_SEG_SIZE", "32k"},  // at 64k, large messages never arrive
           {"UCX_RNDV_THRESH",
            "2m"},  // without a way to read a peer's memory, asking gains nothing
           {"UCX_TCP_TX_SEG_SIZE", "64k"},
           {"UCX_TCP_RX_SEG_SIZE", "128k"},
           {"UCC_CLS", "basic"},
           {"UCC_TL_UCP_NPOLLS", "1"},
           // With more than two terms at a step, each rank would add them in an order of its own.
           {"UCC_TL_UCP_ALLREDUCE_KN_RADIX", "2"},
       })) {
    setenv(name, value, 0);
  }
  ucs_global_opts_set_value("WARN_UNUSED_ENV_VARS", "n");
  // UCC allocates scratch memory for each operation, and fresh pages cost more than the rest.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 128 << 20);
}

}  // namespace

Team::Team(Watchdog& watchdog, uint32_t rank, uint32_t size)
    : watchdog_(watchdog), rank_(rank), size_(size) {
  configure();
  ucc_lib_config_h libraryConfig = nullptr;
  ucc_lib_h library = nullptr;
  const ucc_lib_params_t libraryParameters{.mask = UCC_LIB_PARAM_FIELD_THREAD_MODE,
                                           .thread_mode = UCC_THREAD_SINGLE};
  check(ucc_lib_config_read(nullptr, nullptr, &libraryConfig), "read its settings");
  check(ucc_init(&libraryParameters, libraryConfig, &library), "start");

  ucc_context_config_h contextConfig = nullptr;
  const ucc_context_params_t contextParameters{.mask = UCC_CONTEXT_PARAM_FIELD_OOB,
                                               .oob = outOfBand()};
  check(ucc_context_config_read(library, nullptr, &contextConfig), "read its settings");
  check(ucc_context_create(library, &contextParameters, contextConfig, &context_),
        "open the network");

  const ucc_team_params_t teamParameters{
      .mask = UCC_TEAM_PARAM_FIELD_EP | UCC_TEAM_PARAM_FIELD_EP_RANGE | UCC_TEAM_PARAM_FIELD_OOB,
      .ep = rank,
      .ep_range = UCC_COLLECTIVE_EP_RANGE_CONTIG,
      .oob = outOfBand(),
      .ep_map = {.type = UCC_EP_MAP_FULL}};
  check(ucc_team_create_post(&context_, 1, &teamParameters, &team_), "join the other ranks");
  driveUntil([&] {
    const ucc_status_t status = ucc_team_create_test(team_);
    check(status, "join the other ranks");
    return status == UCC_OK;
  });
}

ucc_oob_coll_t Team::outOfBand() {
  return {.allgather =
              [](void* part, void* all, size_t bytes, void* team, void** request) {
                // An exception leaves UCC half way, but the process then ends.
                static_cast<Team*>(*request = team)
                    ->gather({static_cast<char*>(part), bytes}, static_cast<char*>(all));
                return UCC_OK;
              },
          .req_test = [](void* /*request*/) { return UCC_OK; },
          .req_free = [](void* /*request*/) { return UCC_OK; },
          .coll_info = this,
          .n_oob_eps = size_,
          .oob_ep = rank_};
}

void Team::gather(std::string_view part, char* all) {
  watchdog_.offer(std::string(part));
  std::optional<std::vector<std::string>> parts;
  idleUntil([&] { return (parts = watchdog_.takeGathered()).has_value(); });
  for (uint32_t rank = 0; rank < size_; ++rank) {
    parts->at(rank).copy(all + rank * part.size(), part.size());
  }
}

void Team::start(Task& task, const Operation& operation, std::byte* input, std::byte* output) {
  using Kind = Operation::Kind;
  const Element element = operation.reduces() ? operation.element : Element::U8;
  const uint64_t share = operation.count * sizeOf(operation.element) / sizeOf(element);
  const auto buffer = [&](std::byte* data, uint64_t bytes) {
    return ucc_coll_buffer_info_t{data, std::max(bytes / sizeOf(element), share),
                                  kDataTypes.at(static_cast<size_t>(element)),
                                  UCC_MEMORY_TYPE_HOST};
  };
  ucc_coll_args_t arguments{.mask = UCC_COLL_ARGS_FIELD_FLAGS,
                            .coll_type = kCollectives.at(static_cast<size_t>(operation.kind)),
                            .src = {buffer(input, operation.inputBytes(rank_, size_))},
                            .dst = {buffer(output, operation.outputBytes(rank_, size_))},
                            .op = kOperators.at(static_cast<size_t>(operation.reduction)),
                            .root = operation.peer};
  if (operation.kind == Kind::AllReduce) {
    arguments.flags = UCC_COLL_ARGS_FLAG_IN_PLACE;
  } else if (operation.kind == Kind::Scatter) {
    task.counts.assign(size_, share);
    for (uint64_t rank = 0; rank < size_; ++rank) {
      task.offsets.push_back(rank * share);
    }
    arguments.flags = UCC_COLL_ARGS_FLAG_COUNT_64BIT | UCC_COLL_ARGS_FLAG_DISPLACEMENTS_64BIT;
    arguments.src.info_v = {input, task.counts.data(), task.offsets.data(), UCC_DT_UINT8,
                            UCC_MEMORY_TYPE_HOST};
  } else if (operation.kind >= Kind::Send) {
    const bool sends = operation.kind == Kind::Send;
    const int64_t from = sends ? rank_ : operation.peer;
    const int64_t to = sends ? operation.peer : rank_;
    arguments.mask |= UCC_COLL_ARGS_FIELD_ACTIVE_SET;
    arguments.src.info.buffer = sends ? input : output;
    arguments.root = from;
    arguments.active_set = {.start = arguments.root, .stride = to - from, .size = 2};
  }
  check(ucc_collective_init(&arguments, &task.request, team_), "prepare an operation");
  check(ucc_collective_post(task.request), "start an operation");
}

bool Team::Task::finished() const {
  const ucc_status_t status = request != nullptr ? ucc_collective_test(request) : UCC_OK;
  if (status < 0) {
    throw Failure(Fault::Remote,
                  formatted("an operation has failed: {}. Do the ranks agree on its size?",
                            ucc_status_string(status)));
  }
  return status == UCC_OK;
}

void Team::release(const Task& task) {
  if (task.request != nullptr) {
    ucc_collective_finalize(task.request);
  }
}

void Team::driveUntil(const std::function<bool()>& done) {
  constexpr auto kSpinning = 50us;
  constexpr auto kBetweenLooks = 20ms;
  Watchdog::Clock::time_point lastWork = Watchdog::Clock::now();
  Watchdog::Clock::time_point lastLook = lastWork;
  while (!done()) {
    // One slow step may be cold caches or an interrupt.
    const bool worked = stepIsSlow() && stepIsSlow();
    const auto now = Watchdog::Clock::now();
    lastWork = worked ? now : lastWork;
    const auto idle = std::chrono::duration_cast<std::chrono::microseconds>(now - lastWork);
    if (idle > kSpinning || now - lastLook > kBetweenLooks) {
      watchdog_.wait(std::min<std::chrono::microseconds>(idle / 16, 5ms));
      lastLook = now;
    } else if (!worked) {
      sched_yield();
    }
  }
}

/// UCC does not say whether it has moved data, but that takes longer than finding none.
bool Team::stepIsSlow() {
  const auto before = Watchdog::Clock::now();
  ucc_context_progress(context_);
  const auto time = Watchdog::Clock::now() - before;
  quickestStep_ = std::min(quickestStep_, time);
  return time > 2 * quickestStep_ + 4us;
}

void Team::idleUntil(const std::function<bool()>& done) {
  constexpr int kStepsAtATime = 4;
  for (auto patience = 100us; !done();
       patience = std::min<decltype(patience)>(patience * 2, 50ms)) {
    for (int step = 0; step < kStepsAtATime && context_ != nullptr; ++step) {
      ucc_context_progress(context_);
    }
    watchdog_.wait(patience);
  }
}

}  // namespace anywarp::collectives
