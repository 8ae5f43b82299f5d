; RUN: %run lower-wide-atomics "%s" | FileCheck "%s" --implicit-check-not=" i128"

define void @kernel(ptr addrspace(1) %source, ptr addrspace(1) %target) {
  ; A load reads two halves, between two looks at its lock.
  ; CHECK: [[BEFORE:%.+]] = load atomic i32, ptr addrspace(7) {{%.+}} acquire
  ; CHECK-COUNT-2: load atomic i64, ptr addrspace(1)
  ; CHECK: fence acquire
  ; CHECK: [[AFTER:%.+]] = load atomic i32, ptr addrspace(7)
  ; CHECK: icmp {{eq|ne}} i32 [[BEFORE]], [[AFTER]]
  %pair = load atomic i128, ptr addrspace(1) %source monotonic, align 16

  ; A store makes the lock odd, writes two halves, and makes it even again.
  ; CHECK: atomicrmw or ptr addrspace(7) {{%.+}}, i32 1
  ; CHECK-COUNT-2: store atomic i64 {{%.+}}, ptr addrspace(1)
  ; CHECK: fence release
  ; CHECK: atomicrmw add ptr addrspace(7) {{%.+}}, i32 1
  store atomic i128 %pair, ptr addrspace(1) %target monotonic, align 16

  ; 64 bits need no lock.
  ; CHECK-NOT: addrspace(7)
  ; CHECK: %narrow = atomicrmw add ptr addrspace(1) %target, i64 1
  ; CHECK-NEXT: ret void
  %narrow = atomicrmw add ptr addrspace(1) %target, i64 1 monotonic
  ret void
}
