// Copies and fills in a compute queue, where they need no signal to keep their order. The build
// compiles this for each target. transfer_kernel.h has the same structures.

typedef struct {
  ulong to;
  ulong from;  // 0 for a fill
  ulong bytes;
} Region;

typedef struct __attribute__((packed)) {
  uint4 words;
} Unaligned;

/// Each row of the grid takes one region, and has `threads` work-items in groups of `groupSize`.
kernel void transfer(constant Region* regions, uint word, uint groupSize, uint threads) {
  const Region region = regions[__builtin_amdgcn_workgroup_id_y()];
  const uint thread =
      __builtin_amdgcn_workgroup_id_x() * groupSize + __builtin_amdgcn_workitem_id_x();
  global uchar* const to = (global uchar*)region.to;
  global const uchar* const from = (global const uchar*)region.from;

  // Stores of 16 aligned bytes, between a head and a tail of fewer.
  const ulong gap = -region.to % 16;
  const ulong head = gap < region.bytes ? gap : region.bytes;
  const ulong tail = region.bytes - (region.bytes - head) % 16;
  if (region.from == 0) {
    for (ulong at = head + 16UL * thread; at < tail; at += 16UL * threads) {
      *(global uint4*)(to + at) = word;
    }
  } else {
    for (ulong at = head + 16UL * thread; at < tail; at += 16UL * threads) {
      *(global uint4*)(to + at) = ((global const Unaligned*)(from + at))->words;
    }
  }

  const ulong at = thread < head ? thread : tail + thread - head;
  if (at < region.bytes) {
    to[at] = region.from == 0 ? word >> (region.to + at) % 4 * 8 : from[at];
  }
}
