; RUN: %run scope-atomics "%s" | FileCheck "%s"

define void @kernel() {
  ; CHECK: fence syncscope("workgroup") seq_cst
  fence syncscope("singlethread") seq_cst

  ; No instruction of this kernel has .sys.
  ; CHECK: fence syncscope("agent") seq_cst
  ; CHECK: atomicrmw add {{.*}} syncscope("agent") monotonic
  fence seq_cst
  atomicrmw add ptr addrspace(1) null, i32 1 monotonic

  ; The host may poll what is volatile, and reads our own records.
  ; CHECK: store atomic i32 1, ptr addrspace(1) null monotonic
  ; CHECK: atomicrmw add ptr addrspace(7) null, i32 1 release
  store atomic i32 1, ptr addrspace(1) null monotonic, align 4
  atomicrmw add ptr addrspace(7) null, i32 1 release
  ret void
}
