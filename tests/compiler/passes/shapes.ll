; RUN: %run print-shapes "%s" | FileCheck "%s"
; RUN: env ANYWARP_DISABLE=strides %run print-shapes "%s" | FileCheck "%s" --check-prefix=PLAIN

define void @kernel() {
  ; CHECK: %block: uniform
  ; PLAIN: %block: uniform
  %block = call i32 @anywarp.block.index(i32 0)
  %lane = call i32 @anywarp.lane()
  %first = shl i32 %block, 8

  ; A global index is one base and an offset for each lane.
  ; CHECK: %index: groups of 32, base aligned to 256, offsets 0 1 2 3 {{.*}} 31{{$}}
  ; PLAIN: %index: varying
  %index = add i32 %first, %lane

  ; The product of two lanes' values has no shape, unless both are constants.
  ; CHECK: %square: varying
  %square = mul i32 %index, %index
  ret void
}
