; RUN: %run choose-matrix-products "%s" | FileCheck "%s"
; The device multiplies halves into floats, and signed bytes.

; CHECK-LABEL: @kernel(
define void @kernel() {
  ; CHECK: @anywarp.matrix.m8n8k16.s32.s8.s8.s32(i32 1, i32 2, i32 3, i32 4)
  call { i32, i32 } @anywarp.matrix.m8n8k16.s32.s8.s8.s32(i32 1, i32 2, i32 3, i32 4)
  ; CHECK: @anywarp.matrix.m8n8k16.s32.s8.s8.s32(i32 1, i32 2, i32 0, i32 0)
  ; CHECK: @llvm.sadd.sat.i32(i32 %{{.+}}, i32 3)
  call { i32, i32 } @anywarp.matrix.m8n8k16.s32.s8.s8.s32.sat(i32 1, i32 2, i32 3, i32 4)
  ; CHECK: @anywarp.matrix.m16n8k8.f32.f16.f16.f32(
  call { i32, i32 } @anywarp.matrix.m16n8k8.f16.f16.f16.f16(i32 1, i32 2, i32 3, i32 4, i32 5)
  ; CHECK: @anywarp.op.mma.m8n8k16.s32.u8.s8.s32(
  call { i32, i32 } @anywarp.matrix.m8n8k16.s32.u8.s8.s32(i32 1, i32 2, i32 3, i32 4)
  ; CHECK: @anywarp.op.mma.m16n8k16.f16.f16.f16.f16.sp0(
  call { i32, i32 } @anywarp.matrix.m16n8k16.f16.f16.f16.f16.sp0(
      i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7)
  ret void
}
