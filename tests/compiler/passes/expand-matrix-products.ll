; RUN: %run expand-matrix-products,validate-thread-ir "%s" \
; RUN:   | FileCheck "%s" --implicit-check-not=anywarp.matrix.

; Equal products call one operation, with the same registers.
; CHECK-LABEL: @kernel(
; CHECK: call { i32, i32 } [[HALVES:@anywarp.op.[^(]+]](i32 1, i32 2, i32 3, i32 4, i32 5)
; CHECK: call { i32, i32 } [[HALVES]](i32 5, i32 4, i32 3, i32 2, i32 1)
; CHECK: call { double, double } @anywarp.op.
; CHECK: call { i32, i32 } @anywarp.op.
; CHECK: call { i32, i32 } @anywarp.op.
; CHECK: call { i32, i32, i32, i32 } @anywarp.op.
; CHECK: call { i32, i32 } @anywarp.op.
define void @kernel() {
  call { i32, i32 } @anywarp.matrix.m16n8k8.f16.f16.f16.f16(i32 1, i32 2, i32 3, i32 4, i32 5)
  call { i32, i32 } @anywarp.matrix.m16n8k8.f16.f16.f16.f16(i32 5, i32 4, i32 3, i32 2, i32 1)
  call { double, double } @anywarp.matrix.m8n8k4.f64.f64.f64.f64.rz(
      double 1.0, double 2.0, double 3.0, double 4.0)
  call { i32, i32 } @anywarp.matrix.m8n8k16.s32.s8.u8.s32.sat(i32 1, i32 2, i32 3, i32 4)
  call { i32, i32 } @anywarp.matrix.m8n8k128.s32.b1.b1.s32.xor(i32 1, i32 2, i32 3, i32 4)
  call { i32, i32, i32, i32 } @anywarp.matrix.m8n8k4.f16.f16.f16.f16.quads(
      i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8)
  call { i32, i32 } @anywarp.matrix.m16n8k16.f16.f16.f16.f16.sp0(
      i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7)
  ret void
}

; Its body is shuffles over the whole warp, and sums in single precision even for halves.
; CHECK: define internal { i32, i32 } [[HALVES]](
; CHECK: call i32 @anywarp.shuffle(i32 -1,
; CHECK-NOT: {{fadd half|fma.f16}}
; CHECK: {{fadd float|call float @llvm.fma}}
; CHECK-NOT: {{fadd half|fma.f16}}
; CHECK: ret { i32, i32 }

; Declared here, as the order of the bodies above follows it.
declare { i32, i32 } @anywarp.matrix.m16n8k8.f16.f16.f16.f16(i32, i32, i32, i32, i32)
