#include <algorithm>
#include <cstring>
#include <deque>

#include "collectives/staging.h"
#include "collectives/worker/arithmetic.h"
#include "collectives/worker/roles.h"
#include "collectives/worker/team.h"
#include "compilation/worker_process.h"
#include "support/bytes.h"
#include "support/format.h"

namespace anywarp::collectives {
namespace {

using OperationKind = Operation::Kind;

/// An operation, from its input in the staging memory to its output there.
class Step {
 public:
  Step(const Operation& operation, std::byte* staging, const Setup& setup)
      : operation_(operation),
        size_(setup.size),
        input_(staging + operation.inputOffset, operation.inputBytes(setup.rank, size_)),
        output_(staging + operation.outputOffset, operation.outputBytes(setup.rank, size_)) {}

  const Operation& operation() const { return operation_; }
  std::span<std::byte> input() const { return input_; }
  std::span<std::byte> output() const { return output_; }
  bool finished() const { return task_.finished(); }

  void start(Team& team, std::vector<float>& room) {
    Operation plain = operation_;
    std::span<std::byte> input = input_;
    result_ = output_;
    if (widens()) {
      const size_t inputs = input_.size() / sizeOf(plain.element);
      const size_t outputs = output_.size() / sizeOf(plain.element);
      room.resize(std::max(room.size(), inputs + (plain.worksInPlace() ? 0 : outputs)));
      wide_ = std::span(room).subspan(plain.worksInPlace() ? 0 : inputs, outputs);
      widen(plain.element, input_.data(), {room.data(), inputs});
      widen(plain.element, reinterpret_cast<const std::byte*>(&operation_.scale),
            {reinterpret_cast<float*>(&plain.scale), 1});
      plain.element = Element::F32;
      input = std::as_writable_bytes(std::span(room).first(inputs));
      result_ = std::as_writable_bytes(wide_);
    }
    if (plain.reduction == Reduction::ScaledSum) {
      multiplyAll(plain.element, input, &plain.scale);
    }
    team.start(task_, plain, input.data(), result_.data());
  }

  void finish() const {
    Team::release(task_);
    if (operation_.reduction == Reduction::Average) {
      divideAll(widens() ? Element::F32 : operation_.element, result_, size_);
    }
    if (widens()) {
      narrow(operation_.element, wide_, output_.data());
    }
  }

  uint64_t number = 0;  // counts from 1 among those that one entry of a Progress counts

 private:
  bool widens() const { return operation_.reduces() && isNarrowFloat(operation_.element); }

  Operation operation_;
  uint32_t size_;
  std::span<std::byte> input_;
  std::span<std::byte> output_;
  std::span<std::byte> result_;
  std::span<float> wide_;
  Team::Task task_;
};

auto& countFor(auto& progress, OperationKind kind, uint32_t peer) {
  if (kind < OperationKind::Send) {
    return progress.collectives;
  }
  return kind == OperationKind::Send ? progress.sends.at(peer) : progress.receives.at(peer);
}

class Rank {
 public:
  Rank(const File& program, const Setup& setup)
      : program_(program),
        setup_(setup),
        staging_(Staging::receiveFrom(program)),
        watchdog_(program, setup),
        team_(watchdog_, setup.rank, setup.size),
        progress_{.sends = std::vector<uint64_t>(setup.size),
                  .receives = std::vector<uint64_t>(setup.size)} {}

  void serve() {
    try {
      for (;;) {
        std::ignore = sendMessage(program_, encode(Reply{}));
        run(awaitRequest());
      }
    } catch (const Departure& departure) {
      // What UCX has taken to send may not have arrived yet.
      releaseStandardError();
      watchdog_.announceDeparture(departure, progress_);
      team_.idleUntil([] { return false; });
    }
  }

 private:
  /// Messages move meanwhile, as other ranks may still need what this one has sent.
  Request awaitRequest() {
    std::optional<Request> request;
    team_.idleUntil([&] {
      watchdog_.failIfRankDied();
      return (request = watchdog_.takeRequest()).has_value();
    });
    return *request;
  }

  void run(const Request& request) {
    std::byte* staging = staging_.reserve(request.stagingBytes);
    Progress progress = progress_;
    steps_.clear();
    rooms_.resize(request.operations.size());
    for (const Operation& operation : request.operations) {
      Step& step = steps_.emplace_back(operation, staging, setup_);
      step.number = ++countFor(progress, operation.kind, operation.peer);
      if (operation.kind < OperationKind::Send || operation.peer != setup_.rank) {
        step.start(team_, rooms_[steps_.size() - 1]);
      }
    }
    deliverToSelf();
    const auto deadline = Watchdog::Clock::now() + std::chrono::seconds(setup_.timeoutSeconds);
    team_.driveUntil([&] {
      if (setup_.timeoutSeconds != 0 && Watchdog::Clock::now() > deadline) {
        throw Failure(Fault::Remote,
                      "another rank has not come to an operation in the time that "
                      "ANYWARP_NCCL_TIMEOUT allows");
      }
      std::ranges::for_each(steps_, [&](const Step& step) { expectPartners(step); });
      return std::ranges::all_of(steps_, &Step::finished);
    });
    std::ranges::for_each(steps_, &Step::finish);
    progress_ = std::move(progress);
  }

  void deliverToSelf() const {
    std::vector<std::span<std::byte>> sent;
    std::vector<std::span<std::byte>> wanted;
    for (const Step& step : steps_) {
      const Operation& operation = step.operation();
      if (operation.kind == OperationKind::Send && operation.peer == setup_.rank) {
        sent.push_back(step.input());
      } else if (operation.kind == OperationKind::Receive && operation.peer == setup_.rank) {
        wanted.push_back(step.output());
      }
    }
    if (!std::ranges::equal(sent, wanted, {}, std::ranges::size, std::ranges::size)) {
      throw Failure(Fault::Usage,
                    "what a rank sends to itself needs a receive of that size in the same group");
    }
    for (size_t index = 0; index < sent.size(); ++index) {
      std::ranges::copy(sent[index], wanted[index].begin());
    }
  }

  /// Throws if a rank has gone without doing its part.
  void expectPartners(const Step& step) const {
    const Operation& operation = step.operation();
    const bool isPair = operation.kind >= OperationKind::Send;
    OperationKind theirs = operation.kind;
    if (isPair) {
      theirs = theirs == OperationKind::Send ? OperationKind::Receive : OperationKind::Send;
    }
    for (const auto& [rank, departure] : watchdog_.departures()) {
      if ((!isPair || rank == operation.peer) && !step.finished() &&
          countFor(departure.progress, theirs, setup_.rank) < step.number) {
        throw Failure(Fault::Remote,
                      formatted("rank {} has {}, and an operation needs it", rank,
                                departure.kind == HubMessage::Kind::Died ? "died" : "left"));
      }
    }
  }

  const File& program_;
  Setup setup_;
  Staging staging_;
  Watchdog watchdog_;
  Team team_;
  Progress progress_;
  // They outlive a departure, after which UCC may still write to them.
  std::deque<Step> steps_;
  std::vector<std::vector<float>> rooms_;
};

}  // namespace

void serveAsRank(const File& program) try {
  Rank(program, decode<Setup>(receiveMessage(program).value_or(""))).serve();
} catch (const Departure&) {
  return;  // before all had met, or after all have gone
}

}  // namespace anywarp::collectives
