#include "device/gpu/memory/shared_allocations.h"

#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <thread>

#include "device/gpu/memory/pieces.h"
#include "device/host/service_thread.h"
#include "support/log.h"

namespace anywarp::gpu {
namespace {

/// A name that starts with a zero is in no folder, and goes with its process.
constexpr std::string_view kSocketPrefix{"\0anywarp-memory-", 16};
constexpr int kPatienceSeconds = 30;

struct SharedRange {
  Address start = 0;
  uint64_t bytes = 0;
};

/// That of the socket which the file names. Its family is 0 if there is none.
sockaddr_un socketNamedIn(int descriptor) {
  sockaddr_un address{};
  if (pread(descriptor, address.sun_path, sizeof address.sun_path, 0) > 0 &&
      std::string_view(address.sun_path, sizeof address.sun_path).starts_with(kSocketPrefix)) {
    address.sun_family = AF_UNIX;
  }
  return address;
}

File newSocket() {
  File created(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0));
  checkSharing(static_cast<bool>(created));
  return created;
}

/// Anyone can connect to such a name, or take one that has been given up.
bool isOfOurUser(const File& connection) {
  ucred peer{};
  socklen_t size = sizeof peer;
  return getsockopt(connection.descriptor(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
         peer.uid == geteuid();
}

bool awaitMessage(const File& connection) {
  pollfd wanted{connection.descriptor(), POLLIN};
  int ready = 0;
  do {
    ready = poll(&wanted, 1, kPatienceSeconds * 1000);
  } while (ready < 0 && errno == EINTR);
  return ready > 0;
}

Parcel fetchParcel(const Hardware& hardware, const PhysicalMemory& directory, SharedRange range) {
  const sockaddr_un address = socketNamedIn(directory.descriptor());
  const File connection = newSocket();
  if (connect(connection.descriptor(), reinterpret_cast<const sockaddr*>(&address),
              sizeof address) != 0 ||
      !isOfOurUser(connection) ||
      send(connection.descriptor(), &range, sizeof range, MSG_NOSIGNAL) != sizeof range ||
      !awaitMessage(connection)) {
    fail(Status::InvalidHandle,
         "cannot open an IPC handle, as its process does not answer. That must still run, as the "
         "same user and in the same network namespace.");
  }
  return Parcel::readFrom(connection, hardware);
}

/// The whole chunk of another process's allocation.
class OpenChunk : public OpenAllocation {
 public:
  OpenChunk(Hardware& hardware, AddressMap& map, Parcel parcel, Address addressThere)
      : map_(map), bytes_(parcel.bytes), offset_(addressThere - parcel.start) {
    chunk_ = parcel.files.size() == 1
                 ? hardware.importChunk(std::move(parcel.files.front()), bytes_)
                 : std::make_unique<JoinedChunk>(hardware, Pieces(hardware, std::move(parcel)));
    start_ = chunk_->segments().front().start;
    map.add(chunk_->segments());
  }
  OpenChunk(const OpenChunk&) = delete;
  OpenChunk& operator=(const OpenChunk&) = delete;
  ~OpenChunk() override { map_.remove(start_, bytes_); }

  Address address() const override { return start_ + offset_; }

 private:
  AddressMap& map_;
  uint64_t bytes_;
  uint64_t offset_;
  std::unique_ptr<Chunk> chunk_;
  Address start_ = 0;
};

}  // namespace

bool Directory::isOne(const File& file) { return socketNamedIn(file.descriptor()).sun_family != 0; }

class SharedAllocations::Entry : public SharedAllocation {
 public:
  Entry(SharedAllocations& all, Address address, uint64_t bytes) : all_(all), address_(address) {
    const std::scoped_lock lock(all.mutex_);
    all.sizes_[address] = bytes;
  }
  Entry(const Entry&) = delete;
  Entry& operator=(const Entry&) = delete;
  ~Entry() override {
    const std::scoped_lock lock(all_.mutex_);
    all_.sizes_.erase(address_);
  }

  uint64_t offset() const override { return address_; }

 private:
  SharedAllocations& all_;
  Address address_;
};

const Directory& SharedAllocations::directory() {
  expectSharing(hardware_, "its memory", hardware_.specification().sharing.obstacleForChunks);
  const std::scoped_lock lock(mutex_);
  if (directory_) {
    return *directory_;
  }
  File file(memfd_create("anywarp-memory", MFD_CLOEXEC));
  struct stat status{};
  checkSharing(file && fstat(file.descriptor(), &status) == 0 &&
               file.write(formatted("{}{}-{}", kSocketPrefix, getpid(), status.st_ino)));
  const sockaddr_un address = socketNamedIn(file.descriptor());
  listener_ = newSocket();
  checkSharing(bind(listener_.descriptor(), reinterpret_cast<const sockaddr*>(&address),
                    sizeof address) == 0 &&
               listen(listener_.descriptor(), SOMAXCONN) == 0);
  host::startServiceThread([this] { serve(); });
  directory_ = std::make_unique<Directory>(std::move(file));
  return *directory_;
}

std::unique_ptr<SharedAllocation> SharedAllocations::share(Address address, uint64_t bytes) {
  directory();
  if (allocator_.backingOf(address).buffers.size() > 1) {
    const Specification& specification = hardware_.specification();
    expectSharing(
        hardware_,
        formatted("an allocation of over {} MiB", specification.largestBuffer / kMebibyte),
        specification.sharing.obstacleForBuffers);
  }
  map_.noteSharing();
  return std::make_unique<Entry>(*this, address, bytes);
}

std::unique_ptr<OpenAllocation> SharedAllocations::open(const PhysicalMemory& directory,
                                                        uint64_t offset, uint64_t bytes) {
  expectSharing(hardware_, "its memory", hardware_.specification().sharing.obstacleForChunks);
  map_.noteSharing();
  return std::make_unique<OpenChunk>(hardware_, map_,
                                     fetchParcel(hardware_, directory, {offset, bytes}), offset);
}

void SharedAllocations::serve() {
  for (;;) {
    const File connection(accept4(listener_.descriptor(), nullptr, nullptr, SOCK_CLOEXEC));
    if (!connection) {  // as when the process has no descriptor to spare
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
      continue;
    }
    try {
      answer(connection);
    } catch (const Error& error) {
      logLine(LogLevel::Warning, "{}", error.what());
    }
  }
}

/// A range that is not shared gets no answer.
void SharedAllocations::answer(const File& connection) {
  SharedRange range;
  if (!isOfOurUser(connection) || !awaitMessage(connection) ||
      recv(connection.descriptor(), &range, sizeof range, 0) != sizeof range) {
    return;
  }
  const std::scoped_lock lock(mutex_);  // so it cannot be freed meanwhile
  if (const auto found = sizes_.find(range.start);
      found != sizes_.end() && range.bytes <= found->second) {
    const auto [start, buffers] = allocator_.backingOf(range.start);
    Parcel::of(hardware_, buffers, start).sendTo(connection);
  }
}

}  // namespace anywarp::gpu
