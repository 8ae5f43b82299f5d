; The numbers are those of Service, in protocol/services.h.
; RUN: %run lower-heap "%s" | FileCheck "%s"

; malloc and free become atomic operations on the heap. Other services stay.
; CHECK-NOT: call {{.*}}@anywarp.service(i32 {{[23]}},
; CHECK: {{cmpxchg|atomicrmw}}
; CHECK-NOT: call {{.*}}@anywarp.service(i32 {{[23]}},
; CHECK: call i64 @anywarp.service(i32 4,
define void @kernel() {
  %block = call i64 @anywarp.service(i32 2, i64 64, i64 16, i64 0, i64 0, i64 0, i64 0)
  call i64 @anywarp.service(i32 3, i64 %block, i64 0, i64 0, i64 0, i64 0, i64 0)
  call i64 @anywarp.service(i32 4, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0)
  ret void
}
