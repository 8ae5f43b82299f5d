#include "math/solver/gather.h"

#include <ranges>
#include <set>

#include "math/host/host.h"
#include "math/solver/footprint.h"
#include "math/solver/kernels/packing.h"
#include "support/settings.h"

namespace anywarp::math {
namespace {

/// A larger matrix keeps a device busy alone.
constexpr int64_t kMostGatheredElements = 512 * 512;
/// A GPU works on copies.
constexpr int64_t kMostGatheredBytes = 256 << 20;
constexpr int64_t kCallsForEachMultiprocessor = 64;

void dispatchCall(const Stream& stream, const SolverCall& call) {
  std::visit([&](const auto& operation) { dispatch(stream, operation); }, call);
}

class GatheredCalls final : public HeldCalls {
 public:
  GatheredCalls(const Stream& stream, CallOperands form)
      : stream_(stream), function_(currentCall()), form_(std::move(form)) {
    int64_t bytes = 0;
    for (const CallOperand& operand : form_.all) {
      bytes += operand.place.size() * sizeOf(operand.place.type);
    }
    capacity_ = std::min(kMostGatheredBytes / bytes,
                         kCallsForEachMultiprocessor * stream.capabilities().multiprocessors);
  }

  bool take(const SolverCall& call, const CallOperands& operands) {
    if (!operands.hasFormOf(form_) || !footprint_.admits(operands)) {
      return false;
    }
    footprint_.add(operands);
    calls_.push_back(call);
    if (std::ssize(calls_) >= capacity_) {
      submit();
    }
    return true;
  }

  void submit() noexcept override {
    const InterposedCall interposed(function_);
    try {
      dropOverwrittenInfo();
      dispatchAll();
    } catch (...) {
      failInTurn(std::current_exception());
    }
    calls_.clear();
    footprint_ = {};
  }

 private:
  void dropOverwrittenInfo() {
    std::set<Address> later;
    for (auto& call : std::views::reverse(calls_)) {
      if (!later.insert(std::visit([](const auto& it) { return it.info.data; }, call)).second) {
        call = withoutInfo(call);
      }
    }
  }

  void dispatchAll() const {
    if (calls_.size() > 1 && stream_.capabilities().reachesHostMemory) {
      dispatchTogetherToHost();
    } else if (calls_.size() <= 1 || !launchAsBatch(stream_, calls_)) {
      for (const SolverCall& call : calls_) {
        dispatchCall(stream_, call);
      }
    }
  }

  void dispatchTogetherToHost() const {
    const auto [name, cost] =
        std::visit([](const auto& it) { return std::pair(it.name(), it.cost()); }, calls_.front());
    dispatchToHost(stream_, name, cost * calls_.size(), [calls = calls_](Host& all) {
      all.forEach(std::ssize(calls), [&](Host& host, int64_t index) {
        std::visit([&](const auto& operation) { operation.computeOnHost(host); }, calls[index]);
      });
    });
  }

  /// The calls have returned, so the failure is the context's.
  void failInTurn(const std::exception_ptr& failure) const noexcept {
    try {
      dispatching::queueOnHost(stream_, function_, 0,
                               [failure](Host& /*host*/) { std::rethrow_exception(failure); });
    } catch (...) {
      return;  // it has failed already
    }
  }

  Stream stream_;
  const char* function_;
  CallOperands form_;
  int64_t capacity_;
  std::vector<SolverCall> calls_;
  Footprint footprint_;
};

/// The host could watch any other memory without a call, and would wait for ever.
bool isHiddenFromHost(const CallOperand& operand) {
  return operand.use == CallOperand::Use::Read || operand.place.size() == 0 ||
         services().isDeviceMemory(operand.place.data);
}

bool mayWaitForOthers(const Stream& stream, const SolverCall& call, const CallOperands& operands) {
  const auto isSmall = [](const CallOperand& it) {
    return it.place.size() <= kMostGatheredElements;
  };
  const auto staysOnDevice = [&](const auto& operation) {
    const Capabilities& device = stream.capabilities();
    return device.reachesHostMemory || dispatching::verdictOnKernels(device, operation);
  };
  // Another thread's wait may cut a run short, and a batch's size may decide its method.
  return !settings().deterministic && !stream.isAwaited() &&
         operands.all.front().place.size() > 0 && std::ranges::all_of(operands.all, isSmall) &&
         std::ranges::all_of(operands.all, isHiddenFromHost) && std::visit(staysOnDevice, call);
}

}  // namespace

void dispatchOrGather(const Stream& stream, const SolverCall& call) {
  std::optional<CallOperands> operands = CallOperands::of(call);
  if (!operands || !mayWaitForOthers(stream, call, *operands)) {
    dispatchCall(stream, call);
    return;
  }
  bool taken = false;
  throwIfFailed(services().visitHeld(stream.handle(), [&](HeldCalls& held) {
    auto* const gathered = dynamic_cast<GatheredCalls*>(&held);
    taken = gathered != nullptr && gathered->take(call, *operands);
  }));
  if (!taken) {
    dispatchCall(stream, call);
    throwIfFailed(services().hold(stream.handle(),
                                  std::make_unique<GatheredCalls>(stream, std::move(*operands))));
  }
}

}  // namespace anywarp::math
