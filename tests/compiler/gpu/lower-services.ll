; The numbers are those of Service, in protocol/services.h.
; RUN: split-file "%s" "%t"
; RUN: %run lower-services "%t/served.ll" | FileCheck "%t/served.ll" \
; RUN:   --implicit-check-not="call {{.*}}@anywarp.{{service|trap|sleep}}"
; RUN: not %run lower-services "%t/malloc.ll" 2>&1 | FileCheck "%t/malloc.ll"
; RUN: not %run lower-services "%t/result.ll" 2>&1 | FileCheck "%t/result.ll"

;--- served.ll
define void @kernel() {
  ; printf takes a message's number, and if there is room writes its format's address there.
  ; CHECK: [[NUMBER:%.+]] = atomicrmw add ptr addrspace(7)
  ; CHECK: icmp ult i32 [[NUMBER]],
  ; CHECK: store i64 4096, ptr addrspace(7)
  call i64 @anywarp.service(i32 0, i64 4096, i64 8192, i64 0, i64 0, i64 0, i64 0)

  ; The clock is the back end's.
  ; CHECK: [[NOW:%.+]] = call i64 @gpu.clock
  ; CHECK: store i64 [[NOW]], ptr addrspace(1)
  %now = call i64 @anywarp.service(i32 4, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0)
  store i64 %now, ptr addrspace(1) null
  call void @anywarp.sleep()

  ; A trap is recorded unless there was one before.
  ; CHECK: cmpxchg ptr addrspace(7) {{%.+}}, i32 0,
  call void @anywarp.trap(i32 0)
  ret void
}

;--- malloc.ll
; CHECK: it calls malloc or free
define void @kernel() {
  call i64 @anywarp.service(i32 2, i64 64, i64 16, i64 0, i64 0, i64 0, i64 0)
  ret void
}

;--- result.ll
; Only the host reads the format, after the kernel has ended.
; CHECK: it uses the result of printf
define void @kernel() {
  %count = call i64 @anywarp.service(i32 0, i64 4096, i64 0, i64 0, i64 0, i64 0, i64 0)
  store i64 %count, ptr addrspace(1) null
  ret void
}
