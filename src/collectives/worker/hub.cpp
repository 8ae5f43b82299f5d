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

struct Guest;

struct Meeting {
  struct Seat {
    bool taken = false;
    bool gone = false;
    Guest* guest = nullptr;
  };

  std::vector<Seat> seats;
  std::map<uint32_t, std::string> parts;
  std::optional<Clock::time_point> deadline;  // until all have come
  std::optional<HubMessage> failure;
};

struct Guest {
  File socket;
  Clock::time_point arrival = Clock::now();
  std::string unread;
  std::optional<Hello> hello;
  Meeting* meeting = nullptr;
};

void tellAll(const Meeting& meeting, const HubMessage& message) {
  const std::string bytes = encode(message);
  for (const Meeting::Seat& seat : meeting.seats) {
    if (seat.guest != nullptr && !sendMessage(seat.guest->socket, bytes)) {
      shutdown(seat.guest->socket.descriptor(), SHUT_RDWR);
    }
  }
}

void failMeeting(Meeting& meeting, Fault fault, std::string reason) {
  if (!meeting.failure) {
    meeting.failure = {.kind = Kind::Failed, .parts = {std::move(reason)}, .fault = fault};
    meeting.deadline = std::nullopt;
    tellAll(meeting, *meeting.failure);
  }
}

class Hub {
 public:
  Hub(File listener, uint64_t secret) : listener_(std::move(listener)), secret_(secret) {}

  void serve(const File& program) {
    for (bool wanted = true; wanted || std::ranges::any_of(guests_, &Guest::meeting);) {
      std::vector<pollfd> sockets{{wanted ? program.descriptor() : -1, POLLIN},
                                  {listener_.descriptor(), POLLIN}};
      for (const Guest& guest : guests_) {
        sockets.push_back({guest.socket.descriptor(), POLLIN});
      }
      poll(sockets.data(), sockets.size(), guests_.empty() ? -1 : 250);
      wanted = wanted && sockets[0].revents == 0;
      auto socket = sockets.begin() + 2;
      guests_.remove_if([&](Guest& guest) {
        const bool stays = socket++->revents == 0 || listenTo(guest);
        if (!stays && guest.meeting != nullptr) {
          seeOff(guest);
        }
        return !stays || (!guest.hello && Clock::now() - guest.arrival > kPatienceWithStrangers);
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
    guests_.push_back({std::move(socket)});
    const auto isStranger = [](const Guest& guest) { return !guest.hello; };
    if (std::cmp_greater(std::ranges::count_if(guests_, isStranger), kMostStrangers)) {
      guests_.erase(std::ranges::find_if(guests_, isStranger));
    }
  }

  /// Returns whether the connection is to stay open.
  bool listenTo(Guest& guest) {
    std::array<char, 65536> buffer{};
    const ssize_t count =
        recv(guest.socket.descriptor(), buffer.data(), buffer.size(), MSG_DONTWAIT);
    if (count <= 0) {
      return false;
    }
    guest.unread.append(buffer.data(), count);
    while (guest.unread.size() >= sizeof(uint64_t)) {
      const auto size = decode<uint64_t>(guest.unread);
      if (guest.hello ? size > kMostHubMessageBytes : size != encode(Hello{}).size()) {
        return false;
      }
      if (guest.unread.size() < sizeof size + size) {
        break;
      }
      const std::string message = guest.unread.substr(sizeof size, size);
      guest.unread.erase(0, sizeof size + size);
      if (!(guest.hello ? hear(guest, message) : seat(guest, decode<Hello>(message)))) {
        return false;
      }
    }
    return true;
  }

  bool seat(Guest& guest, const Hello& hello) {
    if (hello.magic != Hello::kMagic || hello.secret != secret_ || hello.rank >= hello.size ||
        hello.size > kMostRanks) {
      return false;
    }
    guest.hello = hello;
    Meeting& meeting = meetings_[hello.meeting];
    if (meeting.seats.empty()) {
      meeting.seats.resize(hello.size);
      meeting.deadline = Clock::now() + std::chrono::seconds(hello.timeoutSeconds);
    }
    std::optional<HubMessage> refusal = meeting.failure;
    if (!refusal && (hello.size != meeting.seats.size() || meeting.seats[hello.rank].taken)) {
      const std::string reason =
          hello.size != meeting.seats.size()
              ? formatted("rank {} expects {} ranks, and another expects {}", hello.rank,
                          hello.size, meeting.seats.size())
              : formatted("two callers of one unique id are rank {}", hello.rank);
      refusal = {.kind = Kind::Failed, .parts = {reason}, .fault = Fault::Usage};
      if (meeting.deadline) {  // one that is under way goes on
        failMeeting(meeting, Fault::Usage, reason);
      }
    }
    if (refusal) {
      return sendMessage(guest.socket, encode(*refusal));
    }
    guest.meeting = &meeting;
    meeting.seats[hello.rank] = {.taken = true, .guest = &guest};
    if (std::ranges::all_of(meeting.seats, &Meeting::Seat::taken)) {
      meeting.deadline = std::nullopt;
    }
    return true;
  }

  static bool hear(const Guest& guest, std::string_view bytes) try {
    if (guest.meeting == nullptr) {
      return true;  // it has been refused, and has yet to read that
    }
    Meeting& meeting = *guest.meeting;
    auto message = decode<HubMessage>(bytes);
    message.rank = guest.hello->rank;
    if (message.kind != Kind::Gather) {
      meeting.seats[message.rank].gone = true;
      const bool over = std::ranges::all_of(meeting.seats, &Meeting::Seat::gone);
      tellAll(meeting, over ? HubMessage{Kind::Over} : message);
      return true;
    }
    meeting.parts[message.rank] = message.parts.at(0);
    if (meeting.parts.size() == meeting.seats.size()) {
      HubMessage all;
      for (auto& [rank, part] : std::exchange(meeting.parts, {})) {
        all.parts.push_back(std::move(part));
      }
      tellAll(meeting, all);
    }
    return true;
  } catch (const std::exception&) {
    return false;
  }

  void seeOff(const Guest& guest) {
    Meeting& meeting = *guest.meeting;
    Meeting::Seat& seat = meeting.seats[guest.hello->rank];
    seat.guest = nullptr;
    if (!seat.gone) {
      failMeeting(meeting, Fault::Remote,
                  formatted("the connection to rank {} is lost", guest.hello->rank));
    }
    // One that has failed is remembered, for ranks that come late.
    if (!meeting.failure && std::ranges::none_of(meeting.seats, &Meeting::Seat::guest)) {
      meetings_.erase(guest.hello->meeting);
    }
  }

  void enforceDeadlines() {
    for (auto& [number, meeting] : meetings_) {
      if (meeting.deadline && Clock::now() > *meeting.deadline) {
        const auto absent = std::ranges::find(meeting.seats, false, &Meeting::Seat::taken);
        failMeeting(meeting, Fault::Remote,
                    formatted("rank {} has not come in the time that ANYWARP_NCCL_TIMEOUT allows",
                              absent - meeting.seats.begin()));
      }
    }
  }

  File listener_;
  uint64_t secret_;
  std::list<Guest> guests_;
  std::map<uint64_t, Meeting> meetings_;
};

}  // namespace

void serveAsHub(const File& program) {
  releaseStandardError();
  auto wish = decode<MeetingId>(receiveMessage(program).value_or(""));
  Hub hub(listenAt(wish.hub), wish.secret);
  if (sendMessage(program, encode(Reply{.message = wish.hub.address}))) {
    hub.serve(program);
  }
}

}  // namespace anywarp::collectives
