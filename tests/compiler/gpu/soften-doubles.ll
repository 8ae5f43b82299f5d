; RUN: %run soften-doubles "%s" | FileCheck "%s" --implicit-check-not="{{(fadd|fsub|fmul|fdiv|fneg|fcmp [a-z]+) double}}" \
; RUN:   --implicit-check-not="{{fpext|fptrunc|itofp|fpto|call double}}"

define void @kernel(double %a, double %b, float %x, i32 %n, ptr addrspace(1) %out) {
  ; Floats are left alone, and doubles are still moved as such.
  ; CHECK: %single = fmul float %x, %x
  ; CHECK: store double
  %single = fmul float %x, %x
  %wide = fpext float %single to double
  %count = sitofp i32 %n to double
  %sum = fadd double %a, %wide
  %less = fsub double %sum, %count
  %fused = call double @llvm.fma.f64(double %less, double %a, double %b)
  %ratio = fdiv double %fused, %b
  %root = call double @llvm.sqrt.f64(double %ratio)
  %whole = call double @llvm.floor.f64(double %root)
  %negated = fneg double %whole
  %wins = fcmp ult double %negated, %a
  %chosen = select i1 %wins, double %negated, double %a
  store double %chosen, ptr addrspace(1) %out
  %narrow = fptrunc double %chosen to float
  store volatile float %narrow, ptr addrspace(1) %out
  %integer = fptoui double %chosen to i64
  store volatile i64 %integer, ptr addrspace(1) %out
  ret void
}
