#include "collectives/network.h"

#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <memory>
#include <ranges>

#include "collectives/protocol.h"
#include "support/format.h"

namespace anywarp::collectives {
namespace {

const sockaddr* socketAddressOf(const Endpoint& endpoint) {
  return reinterpret_cast<const sockaddr*>(endpoint.address.data());
}

Endpoint endpointAt(const sockaddr* address) {
  return {{reinterpret_cast<const char*>(address),
           address->sa_family == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6)}};
}

void setOption(const File& socket, int level, int name, const auto& value) {
  setsockopt(socket.descriptor(), level, name, &value, sizeof value);
}

bool isWanted(std::string_view name, std::string_view pattern) {
  const bool excludes = pattern.starts_with('^');
  pattern.remove_prefix(excludes ? 1 : 0);
  const bool exact = pattern.starts_with('=');
  pattern.remove_prefix(exact ? 1 : 0);
  return excludes != std::ranges::any_of(std::views::split(pattern, ','), [&](const auto& part) {
           const std::string_view entry(part.begin(), part.end());
           return exact ? name == entry : !entry.empty() && name.starts_with(entry);
         });
}

/// The lowest is the best.
auto rankOf(const ifaddrs& interface) {
  const std::string_view name = interface.ifa_name;
  return std::tuple((interface.ifa_flags & IFF_LOOPBACK) != 0,
                    name.starts_with("docker") || name.starts_with("virbr"),
                    interface.ifa_addr->sa_family != AF_INET);
}

bool isUsable(const ifaddrs& interface) {
  const sockaddr* address = interface.ifa_addr;
  if (address == nullptr || (interface.ifa_flags & IFF_RUNNING) == 0) {
    return false;
  }
  // A link's own address means nothing to another machine without the number of its interface.
  return address->sa_family == AF_INET ||
         (address->sa_family == AF_INET6 &&
          reinterpret_cast<const sockaddr_in6*>(address)->sin6_scope_id == 0);
}

}  // namespace

std::string Endpoint::text() const {
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  getnameinfo(socketAddressOf(*this), address.size(), host.data(), host.size(), port.data(),
              port.size(), NI_NUMERICHOST | NI_NUMERICSERV);
  return formatted("{} port {}", host.data(), port.data());
}

Endpoint parseEndpoint(const std::string& text) {
  const size_t colon = text.rfind(':');
  std::string host = text.substr(0, colon);
  std::erase_if(host, [](char letter) { return letter == '[' || letter == ']'; });
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (colon == std::string::npos ||
      getaddrinfo(host.c_str(), &text[colon + 1], &hints, &found) != 0) {
    throw Failure(Fault::Usage, formatted("'{}' is not a known host and a port", text));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(found, freeaddrinfo);
  return endpointAt(found->ai_addr);
}

Interface chooseInterface() {
  const char* pattern = std::getenv("NCCL_SOCKET_IFNAME");
  pattern = pattern != nullptr && *pattern != '\0' ? pattern : "^";
  ifaddrs* all = nullptr;
  getifaddrs(&all);
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(all, freeifaddrs);
  const ifaddrs* best = nullptr;
  for (const ifaddrs* each = all; each != nullptr; each = each->ifa_next) {
    if (isUsable(*each) && isWanted(each->ifa_name, pattern) &&
        (best == nullptr || rankOf(*each) < rankOf(*best))) {
      best = each;
    }
  }
  if (best == nullptr) {
    throw Failure(
        Fault::Usage,
        std::string_view(pattern) == "^"
            ? "no network interface is up, not even loopback"
            : formatted("NCCL_SOCKET_IFNAME is '{}', and no such interface is up", pattern));
  }
  return {best->ifa_name, endpointAt(best->ifa_addr)};
}

File listenAt(Endpoint& endpoint) {
  File socket(::socket(socketAddressOf(endpoint)->sa_family, SOCK_STREAM | SOCK_NONBLOCK, 0));
  setOption(socket, SOL_SOCKET, SO_REUSEADDR, 1);
  socklen_t size = endpoint.address.size();
  auto* address = reinterpret_cast<sockaddr*>(endpoint.address.data());
  if (bind(socket.descriptor(), address, size) != 0 ||
      listen(socket.descriptor(), SOMAXCONN) != 0 ||
      getsockname(socket.descriptor(), address, &size) != 0) {
    throw Failure(Fault::System,
                  formatted("cannot listen at {}: {}", endpoint.text(), std::strerror(errno)));
  }
  return socket;
}

File connectTo(const Endpoint& endpoint) {
  File socket(::socket(socketAddressOf(endpoint)->sa_family, SOCK_STREAM, 0));
  setOption(socket, SOL_SOCKET, SO_SNDTIMEO, timeval{.tv_sec = 4});
  if (connect(socket.descriptor(), socketAddressOf(endpoint), endpoint.address.size()) != 0) {
    errno = errno == EINPROGRESS ? ETIMEDOUT : errno;
    return {};
  }
  watchForSilence(socket);
  return socket;
}

void watchForSilence(const File& socket) {
  setOption(socket, SOL_SOCKET, SO_KEEPALIVE, 1);
  setOption(socket, SOL_SOCKET, SO_SNDTIMEO, timeval{.tv_sec = kSilenceSeconds});
  setOption(socket, IPPROTO_TCP, TCP_NODELAY, 1);
  setOption(socket, IPPROTO_TCP, TCP_KEEPIDLE, kSilenceSeconds / 6);
  setOption(socket, IPPROTO_TCP, TCP_KEEPINTVL, kSilenceSeconds / 6);
  setOption(socket, IPPROTO_TCP, TCP_USER_TIMEOUT, kSilenceSeconds * 1000);
}

}  // namespace anywarp::collectives
