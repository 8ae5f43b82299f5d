; RUN: split-file "%s" "%t"
; RUN: %run inline-everything "%t/calls.ll" | FileCheck "%t/calls.ll" --implicit-check-not=@set \
; RUN:   --implicit-check-not=alloca
; RUN: not %run inline-everything "%t/recursive.ll" 2>&1 | FileCheck "%t/recursive.ll"

;--- calls.ll
; Only the kernel is left, and a local whose address was passed is a value.
; CHECK: store i32 7, ptr addrspace(1) null
define void @kernel() {
  %local = alloca i32, addrspace(5)
  call void @set(ptr addrspace(5) %local)
  %value = load i32, ptr addrspace(5) %local
  store i32 %value, ptr addrspace(1) null
  ret void
}

define internal void @set(ptr addrspace(5) %target) noinline {
  store i32 7, ptr addrspace(5) %target
  ret void
}

;--- recursive.ll
; CHECK: it is recursive
define void @kernel() {
  call void @ping()
  ret void
}

define internal void @ping() {
  call void @pong()
  ret void
}

define internal void @pong() {
  call void @ping()
  ret void
}
