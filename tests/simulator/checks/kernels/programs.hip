// Kernels that use memory, calls and each other. programs_test.cpp has their answers.
#include "programs.h"

#include "device.h"

using namespace programs;

KERNEL positions(Global<uint32_t> out) {
  const uint32_t block =
      group() + 3 * (__builtin_amdgcn_workgroup_id_y() + 2 * __builtin_amdgcn_workgroup_id_z());
  const uint32_t y = __builtin_amdgcn_workitem_id_y();
  const uint32_t z = __builtin_amdgcn_workitem_id_z();
  out[105 * block + item() + 7 * (y + 5 * z)] += 1000000 * block + 10000 * z + 100 * y + item();
}

KERNEL privateWork(Global<uint32_t> values) {
  const uint32_t i = 64 * group() + item();
  values[i] = work(values[i]);
}

KERNEL uniformWork(Global<uint32_t> values) { values[group()] = work(values[group()]); }

KERNEL recurse(Global<const uint32_t> depth) { descend(item(), *depth); }

KERNEL sort(Global<uint32_t> values) {
  SHARED uint32_t keys[256];
  const uint32_t i = item();
  keys[i] = values[256 * group() + i];
  for (uint32_t run = 2; run <= 256; run *= 2) {
    for (uint32_t step = run / 2; step > 0; step /= 2) {
      synchronize();
      if ((i & step) == 0 && (keys[i] > keys[i + step]) == ((i & run) == 0)) {
        const uint32_t key = keys[i];
        keys[i] = keys[i + step];
        keys[i + step] = key;
      }
    }
  }
  synchronize();
  values[256 * group() + i] = keys[i];
}

/// Each lane's pointer leads to another address space.
KERNEL shuffleRecords(Global<Record> records, Global<Record> spare) {
  SHARED unsigned char shared[64 * sizeof(Record)];
  Record own;
  Record* const places[] = {(Record*)shared + item(), (Record*)spare + item(), &own};
  Record* volatile place = places[item() % 3];
  mix(((Record*)records)[item()], *place);
  mix(*place, ((Record*)shared)[item()]);
  synchronize();
  mix(((Record*)shared)[63 - item()], ((Record*)records)[item()]);
}

KERNEL globalTotals(Global<Totals> totals, Global<const uint32_t> values) {
  accumulate<__MEMORY_SCOPE_DEVICE>(*(Totals*)totals, values[256 * group() + item()]);
}

KERNEL systemTotals(Global<Totals> totals, Global<const uint32_t> values) {
  accumulate<__MEMORY_SCOPE_SYSTEM>(*(Totals*)totals, values[256 * group() + item()]);
}

KERNEL sharedTotals(Global<Totals> totals, Global<const uint32_t> values) {
  SHARED __attribute__((aligned(8))) unsigned char bytes[sizeof(Totals)];
  Totals& shared = *(Totals*)bytes;
  if (item() == 0) {
    shared = *(Totals*)totals;
  }
  synchronize();
  for (uint32_t i = item(); i < kValues; i += 256) {
    accumulate<__MEMORY_SCOPE_WRKGRP>(shared, values[i]);
  }
  synchronize();
  if (item() == 0) {
    *(Totals*)totals = shared;
  }
}

/// Each workgroup waits for the one before it, and adds one to what that wrote.
template <int Acquire, int Release, int Scope>
void relay(Global<uint32_t> turn, Global<uint32_t> data, Global<uint32_t> early) {
  early[item()] = data[item()];
  if (item() == 0) {
    while (__scoped_atomic_load_n(turn, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE) != group()) {
      __builtin_amdgcn_s_sleep(1);
    }
    if (Acquire != __ATOMIC_RELAXED) {
      __scoped_atomic_thread_fence(Acquire, Scope);
    }
  }
  synchronize();
  data[item()] += 1;
  synchronize();
  if (item() == 0) {
    __scoped_atomic_fetch_add(turn, 1, Release, __MEMORY_SCOPE_DEVICE);
  }
}

#define RELAY(name, ...)                                                              \
  KERNEL name(Global<uint32_t> turn, Global<uint32_t> data, Global<uint32_t> early) { \
    relay<__VA_ARGS__>(turn, data, early);                                            \
  }

RELAY(relayProperly, __ATOMIC_ACQUIRE, __ATOMIC_RELEASE, __MEMORY_SCOPE_DEVICE)
RELAY(relayWithoutAcquire, __ATOMIC_RELAXED, __ATOMIC_RELEASE, __MEMORY_SCOPE_DEVICE)
RELAY(relayInTooSmallAScope, __ATOMIC_ACQUIRE, __ATOMIC_RELEASE, __MEMORY_SCOPE_WRKGRP)

template <int Release>
void publish(Global<uint32_t> turn, Global<uint32_t> data) {
  while (__scoped_atomic_load_n(turn, __ATOMIC_ACQUIRE, __MEMORY_SCOPE_DEVICE) != group()) {
  }
  data[item()] += 1;
  __scoped_atomic_fetch_add(turn, 1, Release, __MEMORY_SCOPE_DEVICE);
}

KERNEL publishProperly(Global<uint32_t> turn, Global<uint32_t> data) {
  publish<__ATOMIC_RELEASE>(turn, data);
}

KERNEL publishWithoutRelease(Global<uint32_t> turn, Global<uint32_t> data) {
  publish<__ATOMIC_RELAXED>(turn, data);
}

/// Waits for the flag to be odd or even, and counts on.
KERNEL pingPong(Global<uint32_t> flag, Global<const uint32_t> first) {
  for (uint32_t turn = *first; turn < 20; turn += 2) {
    while (__scoped_atomic_load_n(flag, __ATOMIC_RELAXED, __MEMORY_SCOPE_SYSTEM) != turn) {
    }
    __scoped_atomic_store_n(flag, turn + 1, __ATOMIC_RELAXED, __MEMORY_SCOPE_SYSTEM);
  }
}

KERNEL arrivals(Global<uint32_t> count, Global<uint32_t> order) {
  order[__scoped_atomic_fetch_add(count, 1, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE)] = group();
}

KERNEL buffers(Global<uint32_t> values) {
#ifdef __GFX9__
  constexpr int kFormat = 0x00020000;
#else
  constexpr int kFormat = 0x31004000;
#endif
  const auto buffer = __builtin_amdgcn_make_buffer_rsrc((uint32_t*)values, 0, 4 * 40, kFormat);
  const uint32_t value = __builtin_amdgcn_raw_buffer_load_b32(buffer, 4 * item() + 32, 0, 0);
  synchronize();
  __builtin_amdgcn_raw_buffer_store_b32(value + 1, buffer, 4 * item(), 0, 0);
}

KERNEL tick(Global<uint64_t> out) { *out = __builtin_readsteadycounter(); }

KERNEL abandon() { __builtin_trap(); }
