; RUN: split-file "%s" "%t"
; RUN: %run print-interaction "%t/own.ll" | FileCheck "%s" --check-prefix=APART
; RUN: %run print-interaction "%t/atomic.ll" | FileCheck "%s"
; RUN: %run print-interaction "%t/scatter.ll" | FileCheck "%s"
; RUN: %run print-interaction "%t/one-place.ll" | FileCheck "%s"
; RUN: %run print-interaction "%t/malloc.ll" | FileCheck "%s"
; APART: blocks are independent
; CHECK: blocks may interact

;--- own.ll
; Each block changes its own element, and its atomic operation stays in shared memory.
define void @kernel() {
  %block = call i32 @anywarp.block.index(i32 0)
  %own = getelementptr i32, ptr addrspace(1) null, i32 %block
  %value = load i32, ptr addrspace(1) %own
  %sum = atomicrmw add ptr addrspace(3) null, i32 %value syncscope("singlethread") monotonic
  store i32 %sum, ptr addrspace(1) %own
  ret void
}

;--- atomic.ll
; An atomic operation outside shared memory.
define void @kernel() {
  %ticket = atomicrmw add ptr addrspace(1) null, i32 1 monotonic
  ret void
}

;--- scatter.ll
; A store to an address that comes from data.
define void @kernel() {
  %block = call i32 @anywarp.block.index(i32 0)
  %own = getelementptr i32, ptr addrspace(1) null, i32 %block
  %index = load i32, ptr addrspace(1) %own
  %target = getelementptr i32, ptr addrspace(1) null, i32 %index
  store i32 1, ptr addrspace(1) %target
  ret void
}

;--- one-place.ll
; The last block to store wins.
define void @kernel() {
  %block = call i32 @anywarp.block.index(i32 0)
  %result = call ptr addrspace(1) @anywarp.variable(i32 0)
  store i32 %block, ptr addrspace(1) %result
  ret void
}

;--- malloc.ll
; Blocks share the heap. Service 2 is Malloc.
define void @kernel() {
  %memory = call i64 @anywarp.service(i32 2, i64 64, i64 16, i64 0, i64 0, i64 0, i64 0)
  ret void
}
