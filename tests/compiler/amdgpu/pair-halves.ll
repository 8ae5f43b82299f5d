; RUN: %run pair-halves "%s" | FileCheck "%s"

define void @kernel() {
  %word = load i32, ptr addrspace(1) null
  %upper = lshr i32 %word, 16
  %low.bits = trunc i32 %word to i16
  %high.bits = trunc i32 %upper to i16
  %low = bitcast i16 %low.bits to half
  %high = bitcast i16 %high.bits to half

  ; CHECK: [[SQUARES:%.+]] = fmul <2 x half>
  ; CHECK: [[WORD:%.+]] = bitcast <2 x half> [[SQUARES]] to i32
  ; CHECK: store i32 [[WORD]]
  %low.square = fmul half %low, %low
  %high.square = fmul half %high, %high
  %a = bitcast half %low.square to i16
  %b = bitcast half %high.square to i16
  %a.wide = zext i16 %a to i32
  %b.wide = zext i16 %b to i32
  %b.up = shl i32 %b.wide, 16
  %squares = or i32 %a.wide, %b.up
  store i32 %squares, ptr addrspace(1) null

  ; A sum and a product are no pair.
  ; CHECK: store i32 %mixed
  %sum = fadd half %low, %low
  %c = bitcast half %sum to i16
  %c.wide = zext i16 %c to i32
  %mixed = or i32 %c.wide, %b.up
  store i32 %mixed, ptr addrspace(1) null
  ret void
}
