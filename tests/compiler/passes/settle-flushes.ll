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

; A shuffle only moves what has been flushed.
; CHECK-LABEL: @moved(
; CHECK: ret <2 x float> %swapped
define internal <2 x float> @moved(<2 x float> %x, <2 x float> %y) {
  %sum = fadd <2 x float> %x, %y
  %frozen = freeze <2 x float> %sum
  %swapped = shufflevector <2 x float> %frozen, <2 x float> poison, <2 x i32> <i32 1, i32 0>
  %deferred = call <2 x float> @llvm.canonicalize.v2f32(<2 x float> %swapped)
  ret <2 x float> %deferred
}

; Its only user flushes its operands.
; CHECK-LABEL: @used(
; CHECK: fmul float %x, %y
define internal float @used(float %x, float %y) {
  %deferred = call float @llvm.canonicalize.f32(float %x)
  %product = fmul float %deferred, %y
  ret float %product
}
