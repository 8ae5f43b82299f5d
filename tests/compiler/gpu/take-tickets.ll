; RUN: %run take-tickets "%s" | FileCheck "%s" --implicit-check-not="call i32 @anywarp.block.index"

; One thread takes the ticket, and the others read it after a barrier.
; CHECK: br i1
; CHECK: [[TAKEN:%.+]] = atomicrmw add ptr addrspace(7) {{%.+}}, i32 1
; CHECK: store i32 [[TAKEN]], ptr addrspace(9) [[WORD:.+]], align
; CHECK: call void @anywarp.barrier
; CHECK: [[TICKET:%.+]] = load i32, ptr addrspace(9) [[WORD]], align

; Tickets go along x first.
; CHECK-DAG: [[ROW:%.+]] = udiv i32 [[TICKET]],
; CHECK-DAG: [[X:%.+]] = urem i32 [[TICKET]],
; CHECK-DAG: [[Y:%.+]] = urem i32 [[ROW]],
; CHECK-DAG: [[Z:%.+]] = udiv i32 [[ROW]],
; CHECK: store i32 [[X]],
; CHECK: store i32 [[Y]],
; CHECK: store i32 [[Z]],
define void @kernel() {
  %x = call i32 @anywarp.block.index(i32 0)
  %y = call i32 @anywarp.block.index(i32 1)
  %z = call i32 @anywarp.block.index(i32 2)
  store i32 %x, ptr addrspace(1) null
  store i32 %y, ptr addrspace(1) null
  store i32 %z, ptr addrspace(1) null
  ret void
}
