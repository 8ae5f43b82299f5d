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
  br i1 %more, label %loop, label %between
between:
  %threads = call i32 @anywarp.block.size(i32 0)
  %leap = shl i32 %threads, 2
  br label %row.loop

row.loop:
  ; A loop that strides by the block asks for a later round.
  ; CHECK: [[LEAPS:%[0-9]+]] = mul i32 %leap, 3
  ; CHECK: add i32 %column, [[LEAPS]]
  ; CHECK: call void @anywarp.prefetch
  ; CHECK-NEXT: %in.round = load
  %column = phi i32 [ %bytes, %between ], [ %next.column, %row.loop ]
  %wide.column = zext i32 %column to i64
  %column.pointer = inttoptr i64 %wide.column to ptr addrspace(1)
  %in.round = load i32, ptr addrspace(1) %column.pointer
  %next.column = add i32 %column, %leap
  %more.columns = icmp ult i32 %next.column, 1000000
  br i1 %more.columns, label %row.loop, label %end
end:
  ret void
}
