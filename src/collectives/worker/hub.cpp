#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <list>
#include <map>

#include "collectives/worker/hub_protocol.h"
#include "collectives/worker/roles.h"
#include "compilation/worker_process.h"
#include "support/bytes.h"
#include "support/format.h"

namespace anywarp::collectives {
namespace {

using Clock = std::chrono::steady_clock;
using Kind = HubMessage::Kind;

/// What has not said hello costs no more than this.
constexpr size_t kMostStrangers = 512;
constexpr std::chrono::seconds kPatienceWithStrangers{10};
constexpr uint32_t kMostRanks = 1 << 16;
constexpr uint64_t kMostHubMessageBytes = 1 << 24;

struct Connection;

struct Rendezvous {
  struct Member {
    bool joined = false;
    bool gone = false;
    Connection* connection = nullptr;
  };

  std::vector<Member> members;
  std::map<uint32_t, std::string> parts;
  std::optional<Clock::time_point> deadline;  // until all have come
  std::optional<HubMessage> failure;
};

struct Connection {
  File socket;
  Clock::time_point arrival = Clock::now();
  std::string unread;
  std::optional<Hello> hello;
  Rendezvous* rendezvous = nullptr;
};

void tellAll(const Rendezvous& rendezvous, const HubMessage& message) {
  const std::string bytes = encode(message);
  for (const Rendezvous::Member& member : rendezvous.members) {
    if (member.connection != nullptr && !sendMessage(member.connection->socket, bytes)) {
      shutdown(member.connection->socket.descriptor(), SHUT_RDWR);
    }
  }
}

void failRendezvous(Rendezvous& rendezvous, Fault fault, std::string reason) {
  if (!rendezvous.failure) {
    rendezvous.failure = {.kind = Kind::Failed, .parts = {std::move(reason)}, .fault = fault};
    rendezvous.deadline = std::nullopt;
    tellAll(rendezvous, *rendezvous.failure);
  }
}

class Hub {
 public:
  Hub(File listener, uint64_t secret) : listener_(std::move(listener)), secret_(secret) {}

  void serve(const File& program) {
    for (bool wanted = true;
         wanted || std::ranges::any_of(connections_, &Connection::rendezvous);) {
      std::vector<pollfd> sockets{{wanted ? program.descriptor() : -1, POLLIN},
                                  {listener_.descriptor(), POLLIN}};
      for (const Connection& connection : connections_) {
        sockets.push_back({connection.socket.descriptor(), POLLIN});
      }
      poll(sockets.data(), sockets.size(), connections_.empty() ? -1 : 250);
      wanted = wanted && sockets[0].revents == 0;
      auto socket = sockets.begin() + 2;
      connections_.remove_if([&](Connection& connection) {
        const bool stays = socket++->revents == 0 || listenTo(connection);
        if (!stays && connection.rendezvous != nullptr) {
          handleDisconnection(connection);
        }
        return !stays ||
               (!connection.hello && Clock::now() - connection.arrival > kPatienceWithStrangers);
      });
      admitStranger();
      enforceDeadlines();
    }
  }

 private:
  void admitStranger() {
    File socket(accept(listener_.descriptor(), nullptr, nullptr));
    if (!socket) {
      return;
    }
    watchForSilence(socket);
    connections_.push_back({std::move(socket)});
    const auto isStranger = [](const Connection& connection) { return !connection.hello; };
    if (std::cmp_greater(std::ranges::count_if(connections_, isStranger), kMostStrangers)) {
      connections_.erase(std::ranges::find_if(connections_, isStranger));
    }
  }

  /// Returns whether the connection is to stay open.
  bool listenTo(Connection& connection) {
    std::array<char, 65536> buffer{};
    const ssize_t count =
        recv(connection.socket.descriptor(), buffer.data(), buffer.size(), MSG_DONTWAIT);
    if (count <= 0) {
      return false;
    }
    connection.unread.append(buffer.data(), count);
    while (connection.unread.size() >= sizeof(uint64_t)) {
      const auto size = decode<uint64_t>(connection.unread);
      if (connection.hello ? size > kMostHubMessageBytes : size != encode(Hello{}).size()) {
        return false;
      }
      if (connection.unread.size() < sizeof size + size) {
        break;
      }
      const std::string message = connection.unread.substr(sizeof size, size);
      connection.unread.erase(0, sizeof size + size);
      if (!(connection.hello ? hear(connection, message)
                             : join(connection, decode<Hello>(message)))) {
        return false;
      }
    }
    return true;
  }

  bool join(Connection& connection, const Hello& hello) {
    if (hello.magic != Hello::kMagic || hello.secret != secret_ || hello.rank >= hello.size ||
        hello.size > kMostRanks) {
      return false;
    }
    connection.hello = hello;
    Rendezvous& rendezvous = rendezvousByNumber_[hello.rendezvous];
    if (rendezvous.members.empty()) {
      rendezvous.members.resize(hello.size);
      rendezvous.deadline = Clock::now() + std::chrono::seconds(hello.timeoutSeconds);
    }
    std::optional<HubMessage> refusal = rendezvous.failure;
    if (!refusal &&
        (hello.size != rendezvous.members.size() || rendezvous.members[hello.rank].joined)) {
      const std::string reason =
          hello.size != rendezvous.members.size()
              ? formatted("rank {} expects {} ranks, and another expects {}", hello.rank,
                          hello.size, rendezvous.members.size())
              : formatted("two callers of one unique id are rank {}", hello.rank);
      refusal = {.kind = Kind::Failed, .parts = {reason}, .fault = Fault::Usage};
      if (rendezvous.deadline) {  // one that is under way goes on
        failRendezvous(rendezvous, Fault::Usage, reason);
      }
    }
    if (refusal) {
      return sendMessage(connection.socket, encode(*refusal));
    }
    connection.rendezvous = &rendezvous;
    rendezvous.members[hello.rank] = {.joined = true, .connection = &connection};
    if (std::ranges::all_of(rendezvous.members, &Rendezvous::Member::joined)) {
      rendezvous.deadline = std::nullopt;
    }
    return true;
  }

  static bool hear(const Connection& connection, std::string_view bytes) try {
    if (connection.rendezvous == nullptr) {
      return true;  // it has been refused, and has yet to read that
    }
    Rendezvous& rendezvous = *connection.rendezvous;
    auto message = decode<HubMessage>(bytes);
    message.rank = connection.hello->rank;
    if (message.kind != Kind::Gather) {
      rendezvous.members[message.rank].gone = true;
      const bool over = std::ranges::all_of(rendezvous.members, &Rendezvous::Member::gone);
      tellAll(rendezvous, over ? HubMessage{Kind::Over} : message);
      return true;
    }
    rendezvous.parts[message.rank] = message.parts.at(0);
    if (rendezvous.parts.size() == rendezvous.members.size()) {
      HubMessage all;
      for (auto& [rank, part] : std::exchange(rendezvous.parts, {})) {
        all.parts.push_back(std::move(part));
      }
      tellAll(rendezvous, all);
    }
    return true;
  } catch (const std::exception&) {
    return false;
  }

  void handleDisconnection(const Connection& connection) {
    Rendezvous& rendezvous = *connection.rendezvous;
    Rendezvous::Member& member = rendezvous.members[connection.hello->rank];
    member.connection = nullptr;
    if (!member.gone) {
      failRendezvous(rendezvous, Fault::Remote,
                     formatted("the connection to rank {} is lost", connection.hello->rank));
    }
    // One that has failed is remembered, for ranks that come late.
    if (!rendezvous.failure &&
        std::ranges::none_of(rendezvous.members, &Rendezvous::Member::connection)) {
      rendezvousByNumber_.erase(connection.hello->rendezvous);
    }
  }

  void enforceDeadlines() {
    for (auto& [number, rendezvous] : rendezvousByNumber_) {
      if (rendezvous.deadline && Clock::now() > *rendezvous.deadline) {
        const auto absent =
            std::ranges::find(rendezvous.members, false, &Rendezvous::Member::joined);
        failRendezvous(
            rendezvous, Fault::Remote,
            formatted("rank {} has not come in the time that ANYWARP_NCCL_TIMEOUT allows",
                      absent - rendezvous.members.begin()));
      }
    }
  }

  File listener_;
  uint64_t secret_;
  std::list<Connection> connections_;
  std::map<uint64_t, Rendezvous> rendezvousByNumber_;
};

}  // namespace

void serveAsHub(const File& program) {
  releaseStandardError();
  auto asked = decode<RendezvousId>(receiveMessage(program).value_or(""));
  Hub hub(listenAt(asked.hub), asked.secret);
  if (sendMessage(program, encode(Reply{.message = asked.hub.address}))) {
    hub.serve(program);
  }
}

}  // namespace anywarp::collectives
