; RUN: %run flush-mode,drop-flushes "%s" | FileCheck "%s"

; The processor flushes a sum's operands. The flush of its result is put off, in case it is folded.
; CHECK-LABEL: @sum(
; CHECK-NOT: @anywarp.op.ftz
; CHECK: %sum = fadd float %x, 1.0
; CHECK-NEXT: [[DEFERRED:%.+]] = call float @llvm.canonicalize.f32(float %sum)
; CHECK-NEXT: ret float [[DEFERRED]]
define float @sum(float %x) {
  %in = call float @anywarp.op.ftz.f32(float %x)
  %sum = fadd float %in, 1.0
  %out = call float @anywarp.op.ftz.f32(float %sum)
  ret float %out
}

; It does not flush what it only moves.
; CHECK-LABEL: @negation(
; CHECK: fneg float %in
define internal float @negation(float %x) {
  %in = call float @anywarp.op.ftz.f32(float %x)
  %negated = fneg float %in
  ret float %negated
}

; CHECK: "denormal-fp-math-f32"="preserve-sign{{(,preserve-sign)?}}"
