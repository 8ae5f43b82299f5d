#include "collectives/rendezvous.h"

#include <unistd.h>
#include <xxhash.h>

#include <cerrno>
#include <cstring>
#include <map>
#include <mutex>
#include <random>

#include "compilation/worker_process.h"
#include "support/bytes.h"
#include "support/format.h"
#include "support/process_wide.h"

namespace anywarp::collectives {
namespace {

/// The ranks that NCCL_COMM_ID brings together have no way to share a secret.
constexpr uint64_t kOpenSecret = 0;

struct Hubs {
  struct Hub {
    File socket;  // the hub stays while this is open
    Endpoint endpoint;
    uint64_t secret = 0;
  };

  std::mutex mutex;
  std::map<std::string, Hub> byAddressAskedFor;
  std::map<uint32_t, uint64_t> openRendezvousCounts;  // by rank
};

uint64_t randomNumber() {
  std::random_device source;
  return std::uniform_int_distribution<uint64_t>(1)(source);
}

RendezvousId rendezvousAtOwnHub(const Endpoint& wanted, uint64_t secret) {
  auto& hubs = processWide<Hubs>();
  const std::scoped_lock lock(hubs.mutex);
  Hubs::Hub& hub = hubs.byAddressAskedFor[wanted.address];
  if (!hub.socket) {
    File socket = startCollectivesWorker("--hub");
    const bool sent = sendMessage(socket, encode(RendezvousId{wanted, secret}));
    const std::optional<std::string> answer = sent ? receiveMessage(socket) : std::nullopt;
    const Reply reply =
        answer ? decode<Reply>(*answer) : Reply{Fault::System, "the hub has crashed"};
    if (reply.fault != Fault::None) {
      throw Failure(reply.fault, reply.message);
    }
    hub = {std::move(socket), {reply.message}, secret};
  }
  return {hub.endpoint, hub.secret, randomNumber()};
}

}  // namespace

RendezvousId newRendezvous() {
  const char* given = std::getenv("NCCL_COMM_ID");
  return given != nullptr && *given != '\0'
             ? RendezvousId{parseEndpoint(given), kOpenSecret}
             : rendezvousAtOwnHub(chooseInterface().endpoint, randomNumber());
}

RendezvousId joinRendezvous(RendezvousId rendezvous, uint32_t rank) {
  if (rendezvous.secret != kOpenSecret) {
    return rendezvous;
  }
  if (rank == 0) {
    rendezvousAtOwnHub(rendezvous.hub, kOpenSecret);
  }
  auto& hubs = processWide<Hubs>();
  const std::scoped_lock lock(hubs.mutex);
  rendezvous.number = hubs.openRendezvousCounts[rank]++;
  return rendezvous;
}

RendezvousId derivedRendezvous(RendezvousId parent, std::span<const int64_t> words) {
  parent.number = XXH3_64bits_withSeed(words.data(), words.size_bytes(), parent.number);
  return parent;
}

File startCollectivesWorker(const char* role) {
  const std::string path = installationFolder() + "/anywarp-collectives";
  File socket = startWorker(path, role, LibraryPath::Dropped);
  if (!socket) {
    throw Failure(Fault::System, formatted("cannot start {}: {}", path, std::strerror(errno)));
  }
  return socket;
}

}  // namespace anywarp::collectives
