// The sockets by which ranks find each other. Their data goes through UCX. Throws Failure.
#pragma once

#include <string>

#include "support/file.h"

namespace anywarp::collectives {

struct Endpoint {
  std::string address;  // the bytes of a sockaddr

  std::string text() const;

  void fields(auto& visit) { visit(address); }
};

/// "host:port" or "[address]:port"
Endpoint parseEndpoint(const std::string& text);

struct Interface {
  std::string name;
  Endpoint endpoint;  // with no port
};

/// By NCCL_SOCKET_IFNAME: a list of prefixes, or after "=" of names; with "^" in front, of those to
/// leave out. Without it, loopback and containers' bridges come last.
Interface chooseInterface();

/// Fills in the port, if it is 0.
File listenAt(Endpoint& endpoint);
/// Returns none, with the cause in errno, if there is no answer within a few seconds.
File connectTo(const Endpoint& endpoint);

/// A machine that goes silent is given up after this long.
inline constexpr int kSilenceSeconds = 30;
void watchForSilence(const File& socket);

}  // namespace anywarp::collectives
