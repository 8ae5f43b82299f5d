; RUN: %run align-vector-elements "%s" | FileCheck "%s"

; The elements at 0, 4 and 8 of a vector of 16 bytes.
; CHECK: store i32 0, {{.*}} align 16
; CHECK: store i32 1, {{.*}} align 4
; CHECK: store i32 2, {{.*}} align 8
define void @kernel() {
  store i32 0, ptr addrspace(1) null, align 4, !anywarp.element !{i32 16, i32 0}
  store i32 1, ptr addrspace(1) null, align 4, !anywarp.element !{i32 16, i32 4}
  store i32 2, ptr addrspace(1) null, align 4, !anywarp.element !{i32 16, i32 8}
  ret void
}
