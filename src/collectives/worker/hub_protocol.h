// What a rank's worker and the hub say to each other. The worker starts with Hello.
#pragma once

#include "collectives/protocol.h"

namespace anywarp::collectives {

struct Hello {
  /// "anywarp" and the protocol's version.
  static constexpr uint64_t kMagic = 0x0170'7261'7779'6e61;

  uint64_t magic = kMagic;
  uint64_t secret = 0;
  uint64_t rendezvous = 0;
  uint32_t rank = 0;
  uint32_t size = 0;
  uint64_t timeoutSeconds = 0;

  void fields(auto& visit) { visit(magic, secret, rendezvous, rank, size, timeoutSeconds); }
};

/// How many operations a rank has finished. From that, the others know if they wait for it in vain.
struct Progress {
  uint64_t collectives = 0;
  std::vector<uint64_t> sends;  // by peer
  std::vector<uint64_t> receives;

  void fields(auto& visit) { visit(collectives, sends, receives); }
};

struct HubMessage {
  enum class Kind : uint8_t {
    Gather,  // one part to the hub; from it, those of all ranks
    Left,    // the program of `rank` has ended the communicator
    Died,    // it has ended without doing so
    Failed,  // from the hub, with the reason as its part
    Over,    // from the hub: all ranks have left or died
  };

  Kind kind = Kind::Gather;
  uint32_t rank = 0;
  std::vector<std::string> parts;
  Progress progress;
  Fault fault = Fault::Remote;

  void fields(auto& visit) { visit(kind, rank, parts, progress, fault); }
};

}  // namespace anywarp::collectives
