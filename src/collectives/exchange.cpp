#include "collectives/exchange.h"

#include <algorithm>
#include <list>

#include "device/host_executor.h"
#include "support/log.h"

namespace anywarp::collectives {
namespace {

/// After a failure the stream is held, as with NCCL, so that a program that watches for errors can
/// abort before anything uses the results. One that does not gets a sticky error in the end.
constexpr std::chrono::seconds kPatienceAfterFailure{10};

/// A piece stays in the cache on its way through the staging memory and back.
constexpr uint64_t kPieceBytes = 2 << 20;

using Reach = std::function<std::byte*(Address, uint64_t bytes, HostExecutor::Access)>;

/// One rank's part of an exchange, while it runs.
class Part {
 public:
  Part(Communicator& rank, const std::vector<Transfer>& transfers, const Reach& reach)
      : rank_(rank) {
    const auto span = [&](Address address, uint64_t bytes, HostExecutor::Access access) {
      return std::span(bytes != 0 ? reach(address, bytes, access) : nullptr, bytes);
    };
    for (const auto& [given, input, output, scale] : transfers) {
      Operation& operation = request_.operations.emplace_back(given);
      const uint64_t inputBytes = operation.inputBytes(rank.rank(), rank.size());
      const uint64_t outputBytes = operation.outputBytes(rank.rank(), rank.size());
      inputs_.push_back(span(input, inputBytes, HostExecutor::Access::Read));
      outputs_.push_back(span(output, outputBytes, HostExecutor::Access::ReadAndWrite));
      operation.outputOffset = takeRoom(outputBytes);
      operation.inputOffset =
          operation.worksInPlace() ? operation.outputOffset : takeRoom(inputBytes);
      std::ranges::copy(
          span(scale, scale != 0 ? sizeOf(given.element) : 0, HostExecutor::Access::Read),
          reinterpret_cast<std::byte*>(&operation.scale));
    }
  }

  Communicator& rank() const { return rank_; }

  void start() {
    lock_ = std::unique_lock(rank_.exchangeMutex());
    staging_ = rank_.staging().reserve(request_.stagingBytes);
    for (size_t index = 0; index < inputs_.size(); ++index) {
      std::ranges::copy(inputs_[index], staging_ + request_.operations[index].inputOffset);
    }
    rank_.post(request_);
  }

  void finish() {
    rank_.awaitReply();
    for (size_t index = 0; index < outputs_.size(); ++index) {
      std::copy_n(staging_ + request_.operations[index].outputOffset, outputs_[index].size(),
                  outputs_[index].data());
    }
    rank_.staging().trim();
    lock_ = {};
  }

 private:
  uint64_t takeRoom(uint64_t bytes) {
    constexpr uint64_t kAlignment = 64;
    return std::exchange(
        request_.stagingBytes,
        request_.stagingBytes + (bytes + kAlignment - 1) / kAlignment * kAlignment);
  }

  Communicator& rank_;
  Request request_;
  std::vector<std::span<std::byte>> inputs_;
  std::vector<std::span<std::byte>> outputs_;
  std::unique_lock<std::mutex> lock_;
  std::byte* staging_ = nullptr;
};

/// The executor knows already.
struct Unreachable {};

/// Returns the ranks that have failed.
std::vector<std::pair<Communicator*, Failure>> runRound(const Exchange& round, const Reach& reach) {
  std::list<Part> parts;
  for (const auto& [rank, transfers] : round) {
    parts.emplace_back(*rank, transfers, reach);
  }
  // The ranks may wait for each other, so all start before any is waited for.
  std::vector<std::pair<Communicator*, Failure>> failures;
  for (const auto step : {&Part::start, &Part::finish}) {
    parts.remove_if([&](Part& part) {
      try {
        (part.*step)();
        return false;
      } catch (const Failure& failure) {
        failures.emplace_back(&part.rank(), failure);
        return true;
      }
    });
  }
  return failures;
}

void runRounds(HostExecutor& place, const std::vector<Exchange>& rounds) {
  const Reach reach = [&](Address address, uint64_t bytes, HostExecutor::Access access) {
    std::byte* memory = place.reach({address}, {bytes}, access);
    return memory != nullptr ? memory : throw Unreachable{};
  };
  for (const Exchange& round : rounds) {
    const auto failures = runRound(round, reach);
    for (const auto& [rank, failure] : failures) {
      if (!rank->awaitLeaving(kPatienceAfterFailure)) {
        place.fail(Status::LaunchFailed, failure.what());
        return;
      }
    }
    if (!failures.empty()) {
      return;
    }
  }
}

/// Every rank must cut an operation alike, whatever group it is in.
std::vector<Transfer> piecesOf(const std::vector<Transfer>& transfers) {
  using Kind = Operation::Kind;
  std::vector<Transfer> pieces;
  for (Transfer rest : transfers) {
    const Operation whole = rest.operation;
    const bool byElement = whole.worksInPlace() || whole.kind == Kind::Reduce;
    const uint64_t most = byElement ? kPieceBytes / sizeOf(whole.element) : whole.count;
    for (uint64_t done = 0; done < whole.count; done += most) {
      rest.operation.count = std::min(most, whole.count - done);
      pieces.push_back(rest);
      rest.input += kPieceBytes;
      rest.output += kPieceBytes;
    }
  }
  return pieces;
}

/// One rank's collectives can run one after another. Anything else may have to run at once.
std::vector<Exchange> roundsOf(const Exchange& exchange) {
  std::vector<Exchange> rounds(1);
  for (const auto& [rank, transfers] : exchange) {
    const bool inTurn =
        exchange.size() == 1 && std::ranges::all_of(transfers, [](const Transfer& it) {
          return it.operation.kind < Operation::Kind::Send;
        });
    for (uint64_t bytes = 0; const Transfer& piece : piecesOf(transfers)) {
      if (inTurn && bytes >= kPieceBytes) {
        rounds.emplace_back();
        bytes = 0;
      }
      rounds.back()[rank].push_back(piece);
      bytes += piece.operation.count * sizeOf(piece.operation.element);
    }
  }
  return rounds;
}

}  // namespace

HostWork workFor(const char* name, const Exchange& exchange, bool captured) {
  const auto turns = std::make_shared<std::list<Communicator::Turn>>();
  // Two exchanges must come in the same order on all of the ranks that they share.
  static std::mutex ordering;
  const std::scoped_lock lock(ordering);
  for (auto entry = exchange.begin(); !captured && entry != exchange.end(); ++entry) {
    turns->emplace_back(entry->first);
  }
  const auto run = [rounds = roundsOf(exchange), turns](HostExecutor& place) {
    try {
      std::ranges::for_each(*turns, &Communicator::Turn::await);
      runRounds(place, rounds);
    } catch (const Unreachable&) {  // NOLINT(bugprone-empty-catch)
    } catch (const std::exception& error) {
      place.fail(Status::LaunchFailed, error.what());
    }
    std::ranges::for_each(*turns, &Communicator::Turn::finish);
  };
  return {.name = name, .function = run, .mayWait = true};
}

std::function<void()> prepareOnHost(const std::shared_ptr<Communicator>& rank,
                                    const Transfer& transfer) {
  return [=, turn = std::make_shared<Communicator::Turn>(rank)] {
    Part part(*rank, {transfer},
              [](Address address, uint64_t /*bytes*/, HostExecutor::Access /*access*/) {
                return reinterpret_cast<std::byte*>(address);
              });
    turn->await();
    part.start();
    part.finish();
    turn->finish();
  };
}

}  // namespace anywarp::collectives
