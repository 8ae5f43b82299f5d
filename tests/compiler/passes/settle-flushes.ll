; RUN: %run flush-mode,settle-flushes "%s" \
; RUN:   | FileCheck "%s" --implicit-check-not="call float @llvm.canonicalize"

; The operation is still there, so the processor flushes.
; CHECK-LABEL: @kept(
; CHECK: ret float %product
define float @kept(float %x, float %y) {
  %product = fmul float %x, %y
  %deferred = call float @llvm.canonicalize.f32(float %product)
  ret float %deferred
}

; It was folded into a move: a value whose exponent is 0 keeps only its sign.
; CHECK-LABEL: @folded(
; CHECK: [[BITS:%.+]] = bitcast float %x to i32
; CHECK-DAG: and i32 [[BITS]], [[#%d,0x7f800000]]
; CHECK-DAG: [[SIGN:%.+]] = and i32 [[BITS]], -[[#%d,0x80000000]]
; CHECK: select i1 {{%.+}}, i32 [[SIGN]], i32 [[BITS]]
define internal float @folded(float %x) {
  %deferred = call float @llvm.canonicalize.f32(float %x)
  ret float %deferred
}

; Instruction selection may yet fold a product with 1.
; CHECK-LABEL: @identity(
; CHECK: bitcast float %product to i32
; CHECK: select
define internal float @identity(float %x) {
  %product = fmul float %x, 1.0
  %deferred = call float @llvm.canonicalize.f32(float %product)
  ret float %deferred
}
