; RUN: %run pair-floats-gfx90a "%s" | FileCheck "%s"
; RUN: %run pair-floats-gfx1100 "%s" | FileCheck "%s" --check-prefix=NONE --implicit-check-not='<2 x'

define void @kernel() {
  %factor = load float, ptr addrspace(1) null
  %at.1 = getelementptr float, ptr addrspace(3) null, i32 1
  %x0 = load float, ptr addrspace(3) null, align 8
  %x1 = load float, ptr addrspace(3) %at.1
  ; CHECK: call <2 x float> @llvm.fma.v2f32
  ; NONE-COUNT-2: call float @llvm.fma.f32
  %y0 = call float @llvm.fma.f32(float %x0, float %factor, float %x0)
  %y1 = call float @llvm.fma.f32(float %x1, float %factor, float %x1)
  store float %y0, ptr addrspace(3) null, align 8
  store float %y1, ptr addrspace(3) %at.1

  ; A chain keeps its order, and its roundings.
  ; CHECK-COUNT-3: fadd float
  %a = load <4 x float>, ptr addrspace(1) null
  %a0 = extractelement <4 x float> %a, i32 0
  %a1 = extractelement <4 x float> %a, i32 1
  %a2 = extractelement <4 x float> %a, i32 2
  %a3 = extractelement <4 x float> %a, i32 3
  %s1 = fadd float %a0, %a1
  %s2 = fadd float %s1, %a2
  %s3 = fadd float %s2, %a3
  store float %s3, ptr addrspace(1) null
  ret void
}
