; RUN: split-file "%s" "%t"
; RUN: %run validate-control-flow "%t/good.ll" | FileCheck "%t/good.ll"
; RUN: not %run validate-control-flow "%t/unreachable.ll" 2>&1 | FileCheck "%t/unreachable.ll"
; RUN: not %run validate-control-flow "%t/returns.ll" 2>&1 | FileCheck "%t/returns.ll"
; RUN: not %run validate-control-flow "%t/entries.ll" 2>&1 | FileCheck "%t/entries.ll"
; RUN: not %run validate-control-flow "%t/latches.ll" 2>&1 | FileCheck "%t/latches.ll"
; RUN: not %run validate-control-flow "%t/escape.ll" 2>&1 | FileCheck "%t/escape.ll"

;--- good.ll
; CHECK: define {{.*}}@kernel(
define i32 @kernel(i1 %again) {
entry:
  br label %loop
loop:
  %value = load i32, ptr addrspace(1) null
  br i1 %again, label %loop, label %end
end:
  %last = phi i32 [ %value, %loop ]
  ret i32 %last
}

;--- unreachable.ll
; CHECK: 'unreachable' in kernel breaks
; CHECK-SAME: a block ends in a branch or a return
define void @kernel() {
  unreachable
}

;--- returns.ll
; CHECK: 'ret i32 2' in kernel breaks
; CHECK-SAME: a function has at most one return
define i32 @kernel(i1 %which) {
  br i1 %which, label %one, label %other
one:
  ret i32 1
other:
  ret i32 2
}

;--- entries.ll
; CHECK: 'br label %{{one|other}}' in kernel breaks
; CHECK-SAME: a cycle has one entry
define void @kernel(i1 %which) {
  br i1 %which, label %one, label %other
one:
  br label %other
other:
  br label %one
}

;--- latches.ll
; CHECK: 'br i1 %which, label %loop, label %latch' in kernel breaks
; CHECK-SAME: a loop has a preheader, one latch and exits of its own
define void @kernel(i1 %which) {
  br label %loop
loop:
  br i1 %which, label %loop, label %latch
latch:
  br label %loop
}

;--- escape.ll
; CHECK: '%value = load {{.*}}' in kernel breaks
; CHECK-SAME: a value leaves its loop through a phi
define i32 @kernel(i1 %again) {
  br label %loop
loop:
  %value = load i32, ptr addrspace(1) null
  br i1 %again, label %loop, label %end
end:
  ret i32 %value
}
