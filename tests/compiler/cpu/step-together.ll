; RUN: %run step-together "%s" | FileCheck "%s" --implicit-check-not="call void @anywarp.yield"

define void @kernel() {
entry:
  %blocks = call i32 @anywarp.grid.size(i32 0)
  %threads = call i32 @anywarp.block.size(i32 0)
  %stride = mul i32 %blocks, %threads
  br label %grid

grid:
  ; CHECK: %i = phi
  ; CHECK-NEXT: call void @anywarp.yield
  %i = phi i32 [ 0, %entry ], [ %next.i, %grid ]
  %at.i = inttoptr i32 %i to ptr addrspace(1)
  store i8 0, ptr addrspace(1) %at.i
  %next.i = add i32 %i, %stride
  %more.i = icmp ult i32 %next.i, 1000
  br i1 %more.i, label %grid, label %before.block
before.block:
  br label %block

block:
  ; Its step is not the grid's size.
  %j = phi i32 [ 0, %before.block ], [ %next.j, %block ]
  %at.j = inttoptr i32 %j to ptr addrspace(1)
  store i8 0, ptr addrspace(1) %at.j
  %next.j = add i32 %j, %threads
  %more.j = icmp ult i32 %next.j, 1000
  br i1 %more.j, label %block, label %before.barrier
before.barrier:
  br label %barrier

barrier:
  ; Warps wait for each other in it.
  %k = phi i32 [ 0, %before.barrier ], [ %next.k, %barrier ]
  %at.k = inttoptr i32 %k to ptr addrspace(1)
  store i8 0, ptr addrspace(1) %at.k
  call void @anywarp.barrier(i32 0, i32 0, i1 true)
  %next.k = add i32 %k, %stride
  %more.k = icmp ult i32 %next.k, 1000
  br i1 %more.k, label %barrier, label %before.shared
before.shared:
  br label %shared

shared:
  ; It touches no global memory.
  %l = phi i32 [ 0, %before.shared ], [ %next.l, %shared ]
  %at.l = inttoptr i32 %l to ptr addrspace(3)
  store i8 0, ptr addrspace(3) %at.l
  %next.l = add i32 %l, %stride
  %more.l = icmp ult i32 %next.l, 1000
  br i1 %more.l, label %shared, label %end
end:
  ret void
}
