; RUN: %run flatten-pointers,resolve-spaces,validate-spaces "%s" | FileCheck "%s"

define void @kernel() {
  %local = alloca i32, addrspace(5)
  %lane = call i32 @anywarp.lane()

  ; A parameter's address is translated only if the launch needs it. A float is stored as its bits.
  ; CHECK: call i32 @gpu.launch.case
  ; CHECK: store i32 [[#%d,0x3f800000]], ptr addrspace(7)
  %parameters = call ptr addrspace(4) @anywarp.parameters()
  %address = load i64, ptr addrspace(4) %parameters, align 8
  %array = inttoptr i64 %address to ptr addrspace(1)
  store float 1.0, ptr addrspace(1) %array, align 4

  ; A generic address whose origin is known needs no branch.
  ; CHECK-NOT: br i1
  ; CHECK: store i32 2, ptr addrspace(3)
  ; CHECK-NOT: br i1
  ; CHECK: store i32 3, ptr addrspace(10)
  %slot = inttoptr i32 %lane to ptr addrspace(3)
  %from.shared = addrspacecast ptr addrspace(3) %slot to ptr
  store i32 2, ptr %from.shared
  %from.local = addrspacecast ptr addrspace(5) %local to ptr
  store i32 3, ptr %from.local

  ; One that was read from memory may be in any space, and the host cannot see it.
  ; CHECK-NOT: call i32 @gpu.launch.case
  ; CHECK: br i1
  ; CHECK-DAG: store i32 4, ptr addrspace(3)
  ; CHECK-DAG: store i32 4, ptr addrspace(10)
  ; CHECK-DAG: store i32 4, ptr addrspace(7)
  %loaded = load i64, ptr addrspace(3) null, align 8
  %anywhere = inttoptr i64 %loaded to ptr
  store i32 4, ptr %anywhere
  ret void
}
