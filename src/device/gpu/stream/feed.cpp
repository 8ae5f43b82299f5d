#include "device/gpu/stream/feed.h"

#include <algorithm>
#include <cstring>

#include "device/gpu/stream/transfers.h"

namespace anywarp::gpu {

DirectFeed::~DirectFeed() {
  if (batch_) {
    channel().batches.giveBack(std::move(batch_));
  }
}

Batch& DirectFeed::open(const Demand& demand) {
  while (!batch_ || !batch_->admit(demand)) {
    drain();
    batch_ = channel().batches.take(demand.engine);
  }
  return *batch_;
}

void DirectFeed::drain() {
  if (batch_) {
    batch_->submit(this);
    batch_->finish([this](Address address) { return readTextNow(channel(), address); });
    channel().batches.giveBack(std::move(batch_));
  }
}

void copyNow(const Channel& channel, const Copy& copy) {
  DirectFeed feed(channel);
  recordCopy(feed, copy);
  feed.drain();
}

std::string readTextNow(const Channel& channel, Address address) {
  constexpr uint64_t kMostAtOnce = 1024;
  std::string text;
  for (Segment rest = channel.map.from(address); rest.buffer != nullptr;
       rest = channel.map.from(address + text.size())) {
    std::string piece(std::min(rest.bytes, kMostAtOnce), '\0');
    copyNow(channel, {{reinterpret_cast<Address>(piece.data())}, {rest.start}, {piece.size()}});
    const size_t end = piece.find('\0');
    text.append(piece, 0, end);
    if (end != std::string::npos) {
      return text;
    }
  }
  return formatted("(anywarp: on {}, a text to print must be in global memory)",
                   channel.hardware.specification().api);
}

}  // namespace anywarp::gpu
