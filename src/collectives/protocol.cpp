#include "collectives/protocol.h"

#include <array>

namespace anywarp::collectives {

uint64_t sizeOf(Element element) {
  constexpr std::array kSizes{1, 1, 4, 4, 8, 8, 2, 4, 8, 2, 1, 1};
  return kSizes.at(static_cast<size_t>(element));
}

uint64_t Operation::inputBytes(uint32_t rank, uint32_t size) const {
  const uint64_t share = count * sizeOf(element);
  switch (kind) {
    case Kind::ReduceScatter:
    case Kind::AllToAll:
      return share * size;
    case Kind::Broadcast:
      return rank == peer ? share : 0;
    case Kind::Scatter:
      return rank == peer ? share * size : 0;
    case Kind::Receive:
      return 0;
    default:
      return share;
  }
}

uint64_t Operation::outputBytes(uint32_t rank, uint32_t size) const {
  const uint64_t share = count * sizeOf(element);
  switch (kind) {
    case Kind::AllGather:
    case Kind::AllToAll:
      return share * size;
    case Kind::Reduce:
      return rank == peer ? share : 0;
    case Kind::Gather:
      return rank == peer ? share * size : 0;
    case Kind::Send:
      return 0;
    default:
      return share;
  }
}

}  // namespace anywarp::collectives
