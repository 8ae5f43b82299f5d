// Managed memory that the kernel's driver moves: to a card when it is told to, and back when the
// host touches it. Its address stays the same for both.
#pragma once

#include <memory>

#include "device/amd/card.h"
#include "device/gpu/hardware.h"

namespace anywarp::amd {

bool canMoveMemory();

std::unique_ptr<gpu::Chunk> allocateMovable(const Card& card, uint64_t bytes);
/// It leaves alone memory of any other kind.
void moveMemory(const Card& card, Address address, uint64_t bytes, bool toCard);

}  // namespace anywarp::amd
