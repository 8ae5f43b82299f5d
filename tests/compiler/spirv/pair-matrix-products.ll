; RUN: %run pair-matrix-products "%s" | FileCheck "%s"

; CHECK-LABEL: @kernel(
define void @kernel() {
  ; Two with the same A become one, whatever stands between them.
  ; CHECK: @anywarp.matrix.m8n8k16.s32.s8.s8.s32(i32 9,
  ; CHECK: [[PAIR:%.+]] = {{.+}}m8n16k16{{.+}}(i32 1, i32 2, i32 5, i32 3, i32 4, i32 6, i32 7)
  ; CHECK: [[LAST:%.+]] = extractvalue {{.+}} [[PAIR]], 3
  ; CHECK: store i32 [[LAST]]
  call { i32, i32 } @anywarp.matrix.m8n8k16.s32.s8.s8.s32(i32 1, i32 2, i32 3, i32 4)
  call { i32, i32 } @anywarp.matrix.m8n8k16.s32.s8.s8.s32(i32 9, i32 2, i32 3, i32 4)
  %right = call { i32, i32 } @anywarp.matrix.m8n8k16.s32.s8.s8.s32(i32 1, i32 5, i32 6, i32 7)
  %last = extractvalue { i32, i32 } %right, 1
  store i32 %last, ptr addrspace(1) null

  ; One that needs the other stays apart.
  ; CHECK-COUNT-2: @anywarp.matrix.m8n8k16.s32.s8.s8.s32(i32 8,
  %first = call { i32, i32 } @anywarp.matrix.m8n8k16.s32.s8.s8.s32(i32 8, i32 2, i32 3, i32 4)
  %sum = extractvalue { i32, i32 } %first, 0
  call { i32, i32 } @anywarp.matrix.m8n8k16.s32.s8.s8.s32(i32 8, i32 5, i32 %sum, i32 7)
  ret void
}
