; RUN: %run pack-halves "%s" | FileCheck "%s"
; SPIR-V's instructions 80 and 124 make a vector and cast its bits.

define void @kernel() {
  %a = load i16, ptr addrspace(3) null
  %b = load i16, ptr addrspace(1) null
  %low = zext i16 %a to i32
  %high = zext i16 %b to i32
  ; CHECK: [[PAIR:%.+]] = call <2 x i16> @"spirv.80{{.+}}(i16 %a, i16 %b)
  ; CHECK: call i32 @"spirv.124{{.+}}(<2 x i16> [[PAIR]])
  %above = shl i32 %high, 16
  %word = or i32 %low, %above
  ; CHECK: %other = or
  %overlapping = shl i32 %high, 8
  %other = or i32 %low, %overlapping
  ret void
}
