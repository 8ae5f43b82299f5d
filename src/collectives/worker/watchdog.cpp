#include "collectives/worker/watchdog.h"

#include <poll.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "compilation/worker_process.h"
#include "support/bytes.h"
#include "support/format.h"

namespace anywarp::collectives {
namespace {

using namespace std::chrono_literals;

constexpr long kOpenProcess = 434;  // pidfd_open, newer than the oldest headers that we build with
/// Many programs end without destroying their communicators, each rank when it is done.
constexpr auto kMourningDelay = 2s;

}  // namespace

Watchdog::Watchdog(const File& program, const Setup& setup)
    : program_(program), programEnd_(static_cast<int>(syscall(kOpenProcess, setup.program, 0))) {
  connect(setup);
  tellHub(encode(Hello{.secret = setup.rendezvous.secret,
                       .rendezvous = setup.rendezvous.number,
                       .rank = setup.rank,
                       .size = setup.size,
                       .timeoutSeconds = setup.secondsForRendezvous()}));
}

void Watchdog::connect(const Setup& setup) {
  // With a secret, the hub was there before its address was known. Without, rank 0 may be late.
  const uint32_t seconds =
      std::min(setup.secondsForRendezvous(), setup.rendezvous.secret != 0 ? 10U : UINT32_MAX);
  const Clock::time_point deadline = Clock::now() + std::chrono::seconds(seconds);
  for (hub_ = connectTo(setup.rendezvous.hub); !hub_; hub_ = connectTo(setup.rendezvous.hub)) {
    if (Clock::now() > deadline) {
      throw Failure(Fault::Remote,
                    formatted("cannot reach {}: {}. The process that made the unique id must still "
                              "run, and NCCL_SOCKET_IFNAME may have to name its network",
                              setup.rendezvous.hub.text(), std::strerror(errno)));
    }
    wait(200ms);
  }
}

void Watchdog::wait(std::chrono::microseconds patience) {
  std::array<pollfd, 3> sockets{{{hub_.descriptor(), POLLIN},
                                 {departed_ ? -1 : program_.descriptor(), POLLIN},
                                 {departed_ ? -1 : programEnd_.descriptor(), POLLIN}}};
  const timespec timeout{patience / 1s, patience % 1s / 1ns};
  ppoll(sockets.data(), sockets.size(), &timeout, nullptr);
  if (sockets[1].revents != 0) {
    hearProgram();
  } else if (sockets[2].revents != 0) {
    throw Departure{.orderly = false};
  } else if (sockets[0].revents != 0) {
    hearHub();
  }
}

void Watchdog::hearProgram() {
  const std::optional<std::string> message = receiveMessage(program_);
  request_ = message ? decode<Request>(*message) : Request();
  if (request_->operations.empty()) {
    throw Departure{.orderly = message.has_value()};
  }
}

void Watchdog::hearHub() {
  const std::optional<std::string> bytes = receiveMessage(hub_);
  if (!bytes) {
    throw Failure(Fault::Remote, "the connection to the machine that made the unique id is lost");
  }
  auto message = decode<HubMessage>(*bytes);
  switch (message.kind) {
    case HubMessage::Kind::Gather:
      gathered_ = std::move(message.parts);
      break;
    case HubMessage::Kind::Died:
      firstDeath_ = firstDeath_.value_or(std::pair(message.rank, Clock::now()));
      [[fallthrough]];
    case HubMessage::Kind::Left:
      departures_[message.rank] = message;
      break;
    case HubMessage::Kind::Failed:
      throw Failure(message.fault, message.parts.at(0));
    case HubMessage::Kind::Over:
      throw Departure{.orderly = true};
  }
}

void Watchdog::tellHub(const std::string& message) const {
  std::ignore = sendMessage(hub_, message);  // if it has gone, the next wait says why
}

void Watchdog::offer(std::string part) { tellHub(encode(HubMessage{.parts = {std::move(part)}})); }

void Watchdog::failIfRankDied() const {
  if (firstDeath_ && Clock::now() > firstDeath_->second + kMourningDelay) {
    throw Failure(Fault::Remote, formatted("rank {} has died", firstDeath_->first));
  }
}

void Watchdog::announceDeparture(const Departure& departure, Progress progress) {
  departed_ = true;
  tellHub(
      encode(HubMessage{.kind = departure.orderly ? HubMessage::Kind::Left : HubMessage::Kind::Died,
                        .progress = std::move(progress)}));
}

}  // namespace anywarp::collectives
