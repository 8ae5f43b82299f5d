; RUN: %run prefetch "%s" | FileCheck "%s" --implicit-check-not="call void @anywarp.prefetch" \
; RUN:   --implicit-check-not=" = load"

define void @kernel() {
entry:
  %block = call i32 @anywarp.block.index(i32 0)
  %blocks = call i32 @anywarp.grid.size(i32 0)
  %lane = call i32 @anywarp.lane()
  %first = shl i32 %block, 5
  %index = add i32 %first, %lane
  %bytes = shl i32 %index, 2
  %address = zext i32 %bytes to i64

  ; A contiguous access asks for what a later block will read.
  ; CHECK: add i32 %block, {{[1-9]}}
  ; CHECK: call void @anywarp.prefetch
  ; CHECK-NEXT: %contiguous = load
  %element = inttoptr i64 %address to ptr addrspace(1)
  %contiguous = load i32, ptr addrspace(1) %element

  ; Shared memory is in the cache, and a gather's addresses are unknown.
  ; CHECK: %shared = load
  ; CHECK: %gathered = load
  %slot = inttoptr i32 %bytes to ptr addrspace(3)
  %shared = load i64, ptr addrspace(3) %slot
  %scattered = inttoptr i64 %shared to ptr addrspace(1)
  %gathered = load i32, ptr addrspace(1) %scattered

  ; It would take a load to know a later block's row, and that load might fault.
  ; CHECK: %row = load
  ; CHECK: %in.row = load
  %entry.address = zext i32 %first to i64
  %table = inttoptr i64 %entry.address to ptr addrspace(1)
  %row = load i64, ptr addrspace(1) %table
  %row.address = add i64 %row, %address
  %row.element = inttoptr i64 %row.address to ptr addrspace(1)
  %in.row = load i32, ptr addrspace(1) %row.element
  %stride = shl i32 %blocks, 7
  br label %loop

loop:
  ; A grid-stride loop asks for its next round.
  ; CHECK: add i32 %offset, %stride
  ; CHECK: call void @anywarp.prefetch
  ; CHECK-NEXT: %strided = load
  %offset = phi i32 [ %bytes, %entry ], [ %next, %loop ]
  %wide = zext i32 %offset to i64
  %pointer = inttoptr i64 %wide to ptr addrspace(1)
  %strided = load i32, ptr addrspace(1) %pointer
  %next = add i32 %offset, %stride
  %more = icmp ult i32 %next, 1000000
  br i1 %more, label %loop, label %end
end:
  ret void
}
