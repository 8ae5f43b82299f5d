; RUN: %run mirror-atomics-gfx90a "%s" | FileCheck "%s"

define void @kernel() {
  ; Both halves of a wave may make a plain store.
  ; CHECK-NOT: br
  ; CHECK: store i32 1
  store i32 1, ptr addrspace(1) null

  ; CHECK: [[LOWER:%.+]] = icmp slt i32 {{%.+}}, 32
  ; CHECK: br i1 [[LOWER]]
  ; CHECK: atomicrmw add
  ; CHECK: [[SHARED:%.+]] = call i32 @llvm.amdgcn.ds.bpermute
  ; CHECK: store i32 [[SHARED]]
  %old = atomicrmw add ptr addrspace(1) null, i32 1 monotonic
  store i32 %old, ptr addrspace(3) null
  ret void
}
