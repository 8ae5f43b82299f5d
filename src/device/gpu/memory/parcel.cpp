#include "device/gpu/memory/parcel.h"

#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "support/bytes.h"

namespace anywarp::gpu {
namespace {

constexpr size_t kMostFiles = 253;  // in one message, on Linux
constexpr size_t kMostLabelBytes = 1024;
/// It changes with the fields.
constexpr std::string_view kParcelTag = "anywarp parcel 1";

/// A label, with room for descriptors beside it.
struct ParcelMessage {
  std::string label;
  iovec data{label.data(), label.size()};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(kMostFiles * sizeof(int))> control{};
  msghdr header{.msg_iov = &data,
                .msg_iovlen = 1,
                .msg_control = control.data(),
                .msg_controllen = control.size()};

  cmsghdr& attachment() { return *reinterpret_cast<cmsghdr*>(control.data()); }
  int* descriptors() { return reinterpret_cast<int*>(CMSG_DATA(&attachment())); }
};

std::string identityOf(const Hardware& hardware) {
  return std::string(hardware.specification().api) + hardware.specification().sharing.identity;
}

}  // namespace

Parcel Parcel::of(const Hardware& hardware, std::span<const Buffer* const> buffers, Address start) {
  Parcel parcel{identityOf(hardware), start};
  for (const Buffer* buffer : buffers) {
    parcel.bytes += buffer->size();
    parcel.files.push_back(buffer->exportFile());
  }
  return parcel;
}

Parcel Parcel::readFrom(const File& socket, const Hardware& hardware) {
  ParcelMessage message{std::string(kMostLabelBytes, '\0')};
  const ssize_t length =
      recvmsg(socket.descriptor(), &message.header, MSG_PEEK | MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
  std::vector<File> files;
  if (length > 0 && message.attachment().cmsg_type == SCM_RIGHTS) {
    const size_t count = (message.attachment().cmsg_len - CMSG_LEN(0)) / sizeof(int);
    files = std::vector<File>(message.descriptors(), message.descriptors() + count);
  }
  if (length <= 0 || !message.label.starts_with(kParcelTag)) {
    fail(Status::InvalidValue, "the handle is not of a GPU's memory that is still exported");
  }
  errno = EMFILE;
  checkSharing((message.header.msg_flags & MSG_CTRUNC) == 0);
  auto parcel = decode<Parcel>(std::string_view(message.label).substr(kParcelTag.size()));
  const uint64_t most = hardware.specification().largestBuffer;
  if (parcel.identity != identityOf(hardware) || files.size() != (parcel.bytes - 1) / most + 1) {
    fail(Status::InvalidValue,
         "the memory is of another GPU or driver than {}. Run both processes with one --device.",
         hardware.specification().name);
  }
  parcel.files = std::move(files);
  return parcel;
}

void Parcel::sendTo(const File& socket) const {
  errno = ETOOMANYREFS;
  checkSharing(files.size() <= kMostFiles);
  ParcelMessage message{std::string(kParcelTag) + encode(*this)};
  message.attachment() = {CMSG_LEN(files.size() * sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
  message.header.msg_controllen = CMSG_SPACE(files.size() * sizeof(int));
  std::ranges::transform(files, message.descriptors(), &File::descriptor);
  checkSharing(sendmsg(socket.descriptor(), &message.header, MSG_NOSIGNAL | MSG_DONTWAIT) > 0);
}

File Parcel::seal() const {
  std::array<int, 2> ends{};
  checkSharing(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) == 0);
  File holder(ends[0]);
  sendTo(File(ends[1]));
  return holder;
}

void expectSharing(const Hardware& hardware, std::string_view what, const std::string& obstacle) {
  if (!obstacle.empty()) {
    fail(Status::NotSupported,
         "{} cannot share {} with another process, because {}. Use --device cpu.",
         hardware.specification().name, what, obstacle);
  }
}

void checkSharing(bool succeeded) {
  if (!succeeded) {
    fail(Status::OperatingSystem, "cannot pass device memory between processes: {}.",
         std::strerror(errno));
  }
}

}  // namespace anywarp::gpu
