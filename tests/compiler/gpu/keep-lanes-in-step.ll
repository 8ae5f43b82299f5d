; RUN: %run keep-lanes-in-step "%s" \
; RUN:   | FileCheck "%s" --implicit-check-not="call void @anywarp.warp.sync"

define void @kernel(i1 %again) {
entry:
  ; Two writes need nothing between them, and nor does global memory.
  store i32 1, ptr addrspace(3) null
  store i32 2, ptr addrspace(3) null
  %global = load i32, ptr addrspace(1) null

  ; A read after a write, and a write after a read.
  ; CHECK: call void @anywarp.warp.sync
  ; CHECK-NEXT: %read = load
  ; CHECK-NEXT: call void @anywarp.warp.sync
  ; CHECK-NEXT: store i32 3
  %read = load i32, ptr addrspace(3) null
  store i32 3, ptr addrspace(3) null

  ; A barrier is already there.
  call void @anywarp.barrier(i32 0, i32 0, i1 true)
  %after.barrier = load i32, ptr addrspace(3) null
  br label %loop

loop:
  ; This read follows the write of the round before.
  ; CHECK: call void @anywarp.warp.sync
  ; CHECK-NEXT: %carried = load
  ; CHECK-NEXT: call void @anywarp.warp.sync
  ; CHECK-NEXT: store i32 4
  %carried = load i32, ptr addrspace(3) null
  store i32 4, ptr addrspace(3) null
  br i1 %again, label %loop, label %end
end:
  ret void
}
