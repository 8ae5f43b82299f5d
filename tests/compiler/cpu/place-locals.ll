; RUN: %run place-locals "%s" | FileCheck "%s" --check-prefix=CODE --implicit-check-not=alloca
; RUN: %run place-locals,flatten-addresses,print-shapes "%s" \
; RUN:   | FileCheck "%s" --implicit-check-not="offsets 0 64 128"
; RUN: env ANYWARP_DISABLE=interleave-locals %run place-locals,flatten-addresses,print-shapes "%s" \
; RUN:   | FileCheck "%s" --check-prefix=OFF

; The warp needs 32 copies of each variable.
; CODE: call i64 @anywarp.local.base(i32 [[#mul(32, 64 + 48 + 80)]])
define void @kernel() {
  %traced = alloca [64 x i8], align 4, addrspace(5)
  %escaping = alloca [48 x i8], align 4, addrspace(5)
  %misaligned = alloca [80 x i8], align 4, addrspace(5)
  %index = call i32 @anywarp.block.index(i32 0)

  ; Element i of all lanes lies side by side, so a uniform index is a contiguous access.
  ; CHECK: offsets 0 4 8 {{.*}} 124{{$}}
  ; CHECK: %interleaved:
  ; OFF: offsets 0 64 128 {{.*}} 1984{{$}}
  ; OFF: %interleaved:
  %element = getelementptr i32, ptr addrspace(5) %traced, i32 %index
  %interleaved = load i32, ptr addrspace(5) %element

  ; Whoever gets this address expects the elements in a row.
  ; CHECK: offsets 0 48 96 {{.*}} 1488{{$}}
  ; CHECK: %escaped:
  store ptr addrspace(5) %escaping, ptr addrspace(1) null
  %field = getelementptr i32, ptr addrspace(5) %escaping, i32 %index
  %escaped = load i32, ptr addrspace(5) %field

  ; A word at any byte might cross two elements, whatever alignment it claims.
  ; CHECK: offsets 0 80 160 {{.*}} 2480{{$}}
  ; CHECK: %crossing:
  %byte = getelementptr i8, ptr addrspace(5) %misaligned, i32 %index
  %crossing = load i32, ptr addrspace(5) %byte, align 4
  ret void
}
