; RUN: split-file "%s" "%t"
; RUN: %run inline "%t/small.ll" | FileCheck "%t/small.ll" --implicit-check-not=@leaf \
; RUN:   --implicit-check-not=@middle --implicit-check-not=@unused
; RUN: %run inline "%t/large.ll" | FileCheck "%t/large.ll" --implicit-check-not=@synchronizing
; gpu/inline_everything.h takes over where this pass stops.
; RUN: %run inline-everything "%t/large.ll" | FileCheck "%t/large.ll" --check-prefix=GPU \
; RUN:   --implicit-check-not=@large

;--- small.ll
; Calls are inlined at any depth, but a recursive one stays.
; CHECK-LABEL: @kernel(
; CHECK: call void @anywarp.barrier
; CHECK: call void @anywarp.barrier
; CHECK: call void @recursive(
define void @kernel() {
  call void @middle()
  call void @leaf()
  call void @recursive(i1 true)
  ret void
}

define internal void @middle() {
  call void @leaf()
  ret void
}

define internal void @leaf() noinline {
  call void @anywarp.barrier(i32 0, i32 0, i1 true)
  ret void
}

; CHECK: define internal void @recursive(
define internal void @recursive(i1 %deeper) {
  br i1 %deeper, label %again, label %end
again:
  call void @recursive(i1 false)
  br label %end
end:
  ret void
}

; Nothing but itself calls it.
define internal void @unused() {
  call void @unused()
  ret void
}

;--- large.ll
; A large function with several callers stays, unless it synchronizes.
; CHECK-LABEL: @kernel(
; CHECK-COUNT-2: call void @large()
; CHECK-COUNT-2: call void @anywarp.barrier
; GPU-COUNT-2: call void @anywarp.barrier
define void @kernel() {
  call void @large()
  call void @large()
  call void @synchronizing()
  call void @synchronizing()
  ret void
}

; These multiply, to make a function of 864 instructions.
define internal void @stores6() {
  store i32 0, ptr addrspace(1) null
  store i32 0, ptr addrspace(1) null
  store i32 0, ptr addrspace(1) null
  store i32 0, ptr addrspace(1) null
  store i32 0, ptr addrspace(1) null
  store i32 0, ptr addrspace(1) null
  ret void
}

define internal void @stores36() {
  call void @stores6()
  call void @stores6()
  call void @stores6()
  call void @stores6()
  call void @stores6()
  call void @stores6()
  ret void
}

define internal void @stores216() {
  call void @stores36()
  call void @stores36()
  call void @stores36()
  call void @stores36()
  call void @stores36()
  call void @stores36()
  ret void
}

define internal void @large() noinline {
  call void @stores216()
  call void @stores216()
  call void @stores216()
  call void @stores216()
  ret void
}

define internal void @synchronizing() noinline {
  call void @stores216()
  call void @stores216()
  call void @stores216()
  call void @stores216()
  call void @anywarp.barrier(i32 0, i32 0, i1 true)
  ret void
}
