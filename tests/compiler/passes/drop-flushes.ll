; RUN: %run drop-flushes "%s" | FileCheck "%s"

; A converted integer is never subnormal.
; CHECK-LABEL: @converted(
; CHECK: ret float %real
define float @converted(i32 %n) {
  %real = sitofp i32 %n to float
  %flushed = call float @anywarp.op.ftz.f32(float %real)
  ret float %flushed
}

; Nor is what was flushed before, whatever its sign.
; CHECK-LABEL: @twice(
; CHECK: %first = call float @anywarp.op.ftz.f32(float %x)
; CHECK: ret float %negated
define internal float @twice(float %x) {
  %first = call float @anywarp.op.ftz.f32(float %x)
  %negated = fneg float %first
  %second = call float @anywarp.op.ftz.f32(float %negated)
  ret float %second
}

; A subnormal float becomes a half's zero anyway.
; CHECK-LABEL: @narrowed(
; CHECK: fptrunc float %x to half
define internal half @narrowed(float %x) {
  %flushed = call float @anywarp.op.ftz.f32(float %x)
  %narrow = fptrunc float %flushed to half
  ret half %narrow
}

; One of the users would notice.
; CHECK-LABEL: @also_stored(
; CHECK: store float %flushed
define internal half @also_stored(float %x) {
  %flushed = call float @anywarp.op.ftz.f32(float %x)
  store float %flushed, ptr addrspace(1) null
  %narrow = fptrunc float %flushed to half
  ret half %narrow
}

; A product of normal numbers can be subnormal.
; CHECK-LABEL: @product(
; CHECK: ret float %flushed
define internal float @product(i32 %n) {
  %real = sitofp i32 %n to float
  %tiny = fmul float %real, 0x3810000000000000
  %tinier = fmul float %tiny, 0.5
  %flushed = call float @anywarp.op.ftz.f32(float %tinier)
  ret float %flushed
}

; Moves, selects and shuffles pass a subnormal on.
; CHECK-LABEL: @moved(
; CHECK: ret float %flushed
define internal float @moved(i32 %bits, i1 %which) {
  %other = call i32 @anywarp.shuffle(i32 -1, i32 %bits, i32 0)
  %real = bitcast i32 %other to float
  %chosen = select i1 %which, float 1.0, float %real
  %flushed = call float @anywarp.op.ftz.f32(float %chosen)
  ret float %flushed
}
