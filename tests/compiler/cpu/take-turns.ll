; RUN: %run take-turns "%s" | FileCheck "%s" --implicit-check-not="call void @anywarp.yield"

define void @kernel() {
  ; PTX's volatile accesses are atomic in thread IR. A generic one may be to shared memory.
  ; CHECK: call void @anywarp.yield(i32 1)
  ; CHECK-NEXT: %shared = load
  ; CHECK-NEXT: call void @anywarp.yield(i32 1)
  ; CHECK-NEXT: store atomic i32 %shared, ptr null
  %shared = load atomic i32, ptr addrspace(3) null monotonic, align 4
  store atomic i32 %shared, ptr null monotonic, align 4

  ; One is not to shared memory, and the other is not volatile.
  %global = load atomic i32, ptr addrspace(1) null monotonic, align 4
  store i32 %global, ptr addrspace(3) null
  ret void
}
