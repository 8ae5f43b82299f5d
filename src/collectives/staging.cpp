#include "collectives/staging.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <cstring>

#include "collectives/protocol.h"
#include "support/format.h"

namespace anywarp::collectives {
namespace {

constexpr uint64_t kBytesKept = 512 << 20;

void checkStaging(bool succeeded) {
  if (!succeeded) {
    throw Failure(Fault::System,
                  formatted("cannot share memory with a rank's worker: {}", std::strerror(errno)));
  }
}

/// One byte, with room for a file descriptor beside it.
struct FileMessage {
  char byte = 0;
  iovec data{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr header{.msg_iov = &data,
                .msg_iovlen = 1,
                .msg_control = control.data(),
                .msg_controllen = control.size()};

  cmsghdr* attachment() { return reinterpret_cast<cmsghdr*>(control.data()); }
};

}  // namespace

Staging::Staging(File file) : file_(std::move(file)) { checkStaging(static_cast<bool>(file_)); }

Staging Staging::create() { return Staging(File(memfd_create("anywarp-nccl", MFD_CLOEXEC))); }

Staging Staging::receiveFrom(const File& socket) {
  FileMessage message;
  checkStaging(recvmsg(socket.descriptor(), &message.header, 0) == 1 &&
               message.attachment()->cmsg_type == SCM_RIGHTS);
  int descriptor = -1;
  std::memcpy(&descriptor, CMSG_DATA(message.attachment()), sizeof descriptor);
  return Staging(File(descriptor));
}

void Staging::sendTo(const File& socket) const {
  FileMessage message;
  const int descriptor = file_.descriptor();
  *message.attachment() = {CMSG_LEN(sizeof descriptor), SOL_SOCKET, SCM_RIGHTS};
  std::memcpy(CMSG_DATA(message.attachment()), &descriptor, sizeof descriptor);
  checkStaging(sendmsg(socket.descriptor(), &message.header, MSG_NOSIGNAL) == 1);
}

Staging::~Staging() { munmap(memory_.data(), memory_.size()); }

std::byte* Staging::reserve(uint64_t bytes) {
  lastReserved_ = bytes;
  if (bytes > memory_.size()) {
    const uint64_t size = std::bit_ceil(std::max<uint64_t>(bytes, 1 << 20));
    checkStaging(ftruncate(file_.descriptor(), static_cast<off_t>(size)) == 0);
    void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file_.descriptor(), 0);
    checkStaging(memory != MAP_FAILED);
    munmap(memory_.data(), memory_.size());
    memory_ = {static_cast<std::byte*>(memory), size};
  }
  return memory_.data();
}

void Staging::trim() const {
  if (lastReserved_ > kBytesKept) {
    fallocate(file_.descriptor(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, kBytesKept,
              static_cast<off_t>(memory_.size() - kBytesKept));
  }
}

}  // namespace anywarp::collectives
