// Loads, stores and atomics of some lanes in each of the three address spaces.
#pragma once

#include "memory/atomics.h"
#include "memory/transfer.h"

namespace simulator {

/// An instruction's cache bits, in the terms of no one target.
struct Policy {
  Reach reach = Reach::Nearest;
  bool writesThrough = true;  // a wait is enough for other units to see the store
  bool system = false;
  bool returns = false;  // of an atomic

  static Policy take(Statement& statement);
};

struct Access {
  enum class Action : uint8_t { Load, Store, Atomic };

  Action action = Action::Load;
  Transfer transfer;
  const Atomic* atomic = nullptr;
  unsigned result = 0;  // the numbers of vector registers
  unsigned data = 0;
  unsigned second = 0;
  Policy policy;

  bool hasResult() const {
    return action == Action::Load || (action == Action::Atomic && policy.returns);
  }
};

void accessShared(Wave& wave, const Access& access, const Addresses& offsets, uint64_t lanes);
void accessPrivate(Wave& wave, const Access& access, const Addresses& offsets, uint64_t lanes);
/// A store is held under this ticket.
void accessGlobal(Wave& wave, const Access& access, const Addresses& addresses, uint64_t lanes,
                  uint64_t ticket);

}  // namespace simulator
