; RUN: split-file "%s" "%t"
; RUN: %run check-calls,guard-stack "%t/plain.ll" | FileCheck "%t/plain.ll"
; RUN: not %run check-calls "%t/waits.ll" 2>&1 | FileCheck "%t/waits.ll"

;--- plain.ll
; Only the call that closes the cycle looks at the stack.
; CHECK-LABEL: void @kernel
; CHECK-NEXT: call void @again
define void @kernel() {
  call void @again()
  ret void
}

; CHECK-LABEL: internal void @again
; CHECK: @llvm.stacksave
; CHECK: call void @anywarp.trap
; CHECK: call void @again
define internal void @again() {
  call void @again()
  ret void
}

;--- waits.ll
; CHECK: a recursive function waits for other threads
define void @kernel() {
  call void @again()
  ret void
}

define internal void @again() {
  call void @anywarp.barrier(i32 0, i32 0, i1 true)
  call void @again()
  ret void
}
