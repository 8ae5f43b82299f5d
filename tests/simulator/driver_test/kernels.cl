// Every kernel takes the same two pointers, and runs in workgroups of 64.

static uint item(void) {
  return __builtin_amdgcn_workgroup_id_x() * 64 + __builtin_amdgcn_workitem_id_x();
}

kernel void triple(global uint* to, global const uint* from) { to[item()] = 3 * from[item()] + 1; }

/// Its array is indexed by data, and so lies in scratch memory.
kernel void permute(global uint* to, global const uint* from) {
  volatile uint table[300];
  for (uint i = 0; i < 300; ++i) {
    table[i] = i * i + item();
  }
  to[item()] = table[from[item()] % 300];
}

/// Says that it has started, and waits for a word from the host.
kernel void meet(global uint* started, global uint* released) {
  __atomic_store_n(started, 1, __ATOMIC_RELEASE);
  while (__atomic_load_n(released, __ATOMIC_ACQUIRE) == 0) {
    __builtin_amdgcn_s_sleep(8);
  }
}

kernel void give_up(global uint* to, global const uint* from) { __builtin_trap(); }
