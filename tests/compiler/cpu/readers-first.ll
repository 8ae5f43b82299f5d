; RUN: %run readers-first "%s" | FileCheck "%s" --implicit-check-not="call void @anywarp.yield"

define void @kernel() {
  %warp = call i32 @anywarp.warp()
  %lane = call i32 @anywarp.lane()
  %warp.bytes = shl i32 %warp, 2
  %lane.bytes = shl i32 %lane, 2
  %warp.slot = inttoptr i32 %warp.bytes to ptr addrspace(3)
  %lane.slot = inttoptr i32 %lane.bytes to ptr addrspace(3)

  ; No warp has read anything yet.
  store i32 1, ptr addrspace(3) %warp.slot
  call void @anywarp.barrier(i32 0, i32 0, i1 true)

  ; Every warp reads all slots, and then overwrites its own.
  ; CHECK: call void @anywarp.yield
  ; CHECK-NEXT: store i32 2
  load i32, ptr addrspace(3) %lane.slot
  store i32 2, ptr addrspace(3) %warp.slot
  call void @anywarp.barrier(i32 0, i32 0, i1 true)

  ; A barrier lies between the two.
  load i32, ptr addrspace(3) %lane.slot
  call void @anywarp.barrier(i32 0, i32 0, i1 true)
  store i32 3, ptr addrspace(3) %warp.slot

  ; A slot for each lane is no reduction's result, and nor is global memory.
  load i32, ptr addrspace(3) %lane.slot
  store i32 4, ptr addrspace(3) %lane.slot
  store i32 5, ptr addrspace(1) null
  ret void
}
