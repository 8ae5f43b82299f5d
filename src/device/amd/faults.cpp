#include "device/amd/faults.h"

#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>

#include "device/host/service_thread.h"
#include "support/process_wide.h"

namespace anywarp::amd {
namespace {

struct WatchedCard {
  gpu::Hardware* hardware;
  const Agent* agent;
  Suspects suspects;
};

struct Watch {
  std::mutex mutex;
  std::condition_variable changed;
  std::vector<WatchedCard> cards;
  std::optional<Error> fault;
};

constinit std::atomic<bool> faulted = false;

std::string blame(const WatchedCard& card) {
  std::string names;
  for (const std::string& name : card.suspects()) {
    names += (names.empty() ? "kernel " : ", or kernel ") + name;
  }
  return names.empty() ? card.agent->product : names;
}

void declareFault(hsa_agent_t agent, Status status, std::string_view what) {
  auto& watch = processWide<Watch>();
  const std::scoped_lock lock(watch.mutex);
  const auto card = std::ranges::find(
      watch.cards, agent.handle, [](const WatchedCard& each) { return each.agent->handle.handle; });
  if (watch.fault) {
    return;
  }
  watch.fault.emplace(
      status, formatted("{}: {}", card != watch.cards.end() ? blame(*card) : "a GPU", what));
  for (const WatchedCard& each : watch.cards) {
    each.hardware->abandon(*watch.fault);
  }
  faulted = true;
  watch.changed.notify_all();
}

hsa_status_t hearOfSystemEvent(const hsa_amd_event_t* event, void* /*data*/) {
  constexpr uint32_t kOfHardware =
      HSA_AMD_MEMORY_FAULT_DRAMECC | HSA_AMD_MEMORY_FAULT_SRAMECC | HSA_AMD_MEMORY_FAULT_HANG;
  constexpr const char* kWasReset = "the card has failed, or was reset. See the kernel's log.";
  const hsa_amd_gpu_memory_fault_info_t& fault = event->memory_fault;
  if (event->event_type == HSA_AMD_GPU_HW_EXCEPTION_EVENT) {
    declareFault(event->hw_exception.agent, Status::LaunchFailed, kWasReset);
  } else if (event->event_type != HSA_AMD_GPU_MEMORY_FAULT_EVENT) {
    return HSA_STATUS_ERROR;
  } else if ((fault.fault_reason_mask & kOfHardware) != 0) {
    declareFault(fault.agent, Status::LaunchFailed, kWasReset);
  } else {
    declareFault(fault.agent, Status::IllegalAddress,
                 formatted("a thread used a bad address, in the page at {:#x}. --device cpu "
                           "--check shows where.",
                           fault.virtual_address));
  }
  return HSA_STATUS_SUCCESS;
}

}  // namespace

void watchForFaults(gpu::Hardware& hardware, const Agent& agent, Suspects suspects) {
  auto& watch = processWide<Watch>();
  const std::scoped_lock lock(watch.mutex);
  if (watch.cards.empty()) {
    check(rocr().hsa_amd_register_system_event_handler(hearOfSystemEvent, nullptr),
          "report faults");
  }
  watch.cards.push_back({&hardware, &agent, std::move(suspects)});
}

void reportQueueError(hsa_status_t status, hsa_queue_t* /*queue*/, void* agent) {
  const hsa_agent_t card = static_cast<const Agent*>(agent)->handle;
  switch (static_cast<int>(status)) {
    case HSA_STATUS_ERROR_MEMORY_APERTURE_VIOLATION:
    case HSA_STATUS_ERROR_MEMORY_FAULT:
      return declareFault(card, Status::IllegalAddress,
                          "a thread used a bad address. --device cpu --check shows where.");
    case HSA_STATUS_ERROR_ILLEGAL_INSTRUCTION:
      return declareFault(card, Status::IllegalInstruction,
                          "a thread reached what is no instruction.");
    case HSA_STATUS_ERROR_EXCEPTION:
      return declareFault(card, Status::LaunchFailed, "a thread executed a trap.");
    case HSA_STATUS_ERROR_OUT_OF_RESOURCES:
      return declareFault(card, Status::LaunchFailed,
                          "the card has no memory left for its threads' local memory.");
    default:
      return declareFault(card, Status::LaunchFailed,
                          formatted("the card refused it ({}).", textOf(status)));
  }
}

bool hasFaulted() { return faulted; }

void throwIfFaulted() {
  if (faulted) {
    throw Error(*processWide<Watch>().fault);
  }
}

bool runUnlessFaulted(std::function<void()> action) {
  struct Outcome {
    pid_t thread = 0;
    bool done = false;
    std::exception_ptr thrown;
  };
  auto& watch = processWide<Watch>();
  const auto outcome = std::make_shared<Outcome>();
  std::unique_lock lock(watch.mutex);
  if (faulted) {
    return false;
  }
  host::startServiceThread([&watch, outcome, action = std::move(action)] {
    std::unique_lock own(watch.mutex);
    outcome->thread = static_cast<pid_t>(syscall(SYS_gettid));
    watch.changed.notify_all();
    own.unlock();
    try {
      action();
    } catch (...) {
      outcome->thrown = std::current_exception();
    }
    own.lock();
    outcome->done = true;
    watch.changed.notify_all();
  });
  watch.changed.wait(lock, [&] { return outcome->done || (faulted && outcome->thread != 0); });
  if (!outcome->done) {
    // ROCr may spin on it for good.
    const sched_param none{};
    sched_setscheduler(outcome->thread, SCHED_IDLE, &none);
  } else if (outcome->thrown) {
    std::rethrow_exception(outcome->thrown);
  }
  return outcome->done;
}

}  // namespace anywarp::amd
