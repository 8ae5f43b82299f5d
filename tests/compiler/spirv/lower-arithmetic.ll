; RUN: %run lower-arithmetic "%s" | FileCheck "%s" --implicit-check-not="call {{.*}}@llvm." \
; RUN:   --implicit-check-not="fadd half" --implicit-check-not=srem

define void @kernel(i32 %a, i32 %b, i64 %wide, half %h, float %x) {
  ; SPIR-V's results for these are LLVM's.
  ; CHECK: %sum = add i32 %a, %b
  ; CHECK: %unsigned = urem i32 %a, %b
  ; CHECK: %product = fmul float %x, %x
  %sum = add i32 %a, %b
  %unsigned = urem i32 %a, %b
  %product = fmul float %x, %x

  ; Vulkan leaves a signed remainder undefined below zero.
  ; CHECK: [[QUOTIENT:%.+]] = sdiv i32 %a, %b
  ; CHECK: [[WHOLE:%.+]] = mul i32 %b, [[QUOTIENT]]
  ; CHECK: sub i32 %a, [[WHOLE]]
  %signed = srem i32 %a, %b

  ; 205 is OpBitCount, which Vulkan has for 32 bits only.
  ; CHECK-COUNT-2: call i32 @spirv.205
  %ones = call i64 @llvm.ctpop.i64(i64 %wide)

  ; Halves are added as floats.
  ; CHECK: fadd float
  %twice = fadd half %h, %h
  store half %twice, ptr addrspace(7) null

  ; No intrinsic is left, not even one that the lowering of another makes.
  %root = call half @llvm.sqrt.f16(half %h)
  %size = call i32 @llvm.abs.i32(i32 %a, i1 false)
  %rotated = call i32 @llvm.fshl.i32(i32 %a, i32 %a, i32 %b)
  %clamped = call i32 @llvm.sadd.sat.i32(i32 %a, i32 %b)
  %least = call float @llvm.minimumnum.f32(float %x, float 1.0)
  ret void
}
