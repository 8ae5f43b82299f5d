; RUN: %run loop-divisions "%s" | FileCheck "%s" --implicit-check-not=srem

define void @kernel() {
  %wide = load i64, ptr addrspace(1) null
  %word = trunc i64 %wide to i32
  ; CHECK: udiv i64 %wide, 10
  %by.constant = udiv i64 %wide, 10
  ; CHECK: udiv i32 7, %word
  %short = udiv i32 7, %word
  ; CHECK: phi i64
  %long = srem i64 %by.constant, %wide
  store i64 %long, ptr addrspace(1) null
  ret void
}
