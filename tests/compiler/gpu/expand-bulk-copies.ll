; The numbers are those of Service, in protocol/services.h.
; RUN: split-file "%s" "%t"
; RUN: %run expand-bulk-copies "%t/expanded.ll" | FileCheck "%t/expanded.ll"
; RUN: not %run expand-bulk-copies "%t/masked.ll" 2>&1 | FileCheck "%t/masked.ll"
; RUN: not %run expand-bulk-copies "%t/reduced.ll" 2>&1 | FileCheck "%t/reduced.ll"
; RUN: not %run expand-bulk-copies "%t/tensor.ll" 2>&1 | FileCheck "%t/tensor.ll"

;--- expanded.ll
define void @kernel(i64 %to, i64 %from, i64 %bytes) {
  ; A copy of no bytes moves no word.
  ; CHECK: icmp ne i32 {{%.+}}, 0
  ; CHECK: [[WORD:%.+]] = load i32, ptr
  ; CHECK: store i32 [[WORD]], ptr
  call i64 @anywarp.service(i32 12, i64 %to, i64 %from, i64 %bytes, i64 65535, i64 0, i64 0)

  ; CHECK: store i32 0, ptr
  call i64 @anywarp.service(i32 13, i64 %to, i64 64, i64 0, i64 0, i64 0, i64 0)

  ; Other services stay.
  ; CHECK: call i64 @anywarp.service(i32 4,
  call i64 @anywarp.service(i32 4, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0)
  ret void
}

;--- masked.ll
; CHECK: under a mask of bytes
define void @kernel(i64 %to, i64 %from) {
  call i64 @anywarp.service(i32 12, i64 %to, i64 %from, i64 16, i64 255, i64 0, i64 0)
  ret void
}

;--- reduced.ll
; CHECK: it uses cp.reduce.async.bulk
define void @kernel(i64 %to, i64 %from) {
  call i64 @anywarp.service(i32 14, i64 %to, i64 %from, i64 16, i64 1, i64 2, i64 0)
  ret void
}

;--- tensor.ll
; CHECK: through a tensor map
define void @kernel(i64 %map, i64 %box) {
  call i64 @anywarp.service(i32 15, i64 %map, i64 %box, i64 0, i64 0, i64 0, i64 0)
  ret void
}
