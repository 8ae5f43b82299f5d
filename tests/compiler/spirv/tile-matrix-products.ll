; RUN: split-file "%s" "%t"
; RUN: %run tile-matrix-products "%t/loop.ll" | FileCheck "%t/loop.ll"
; RUN: %run tile-matrix-products "%t/parted.ll" | FileCheck "%t/parted.ll" \
; RUN:   --implicit-check-not="phi target"
; RUN: %run tile-matrix-products "%t/rows.ll" | FileCheck "%t/rows.ll" \
; RUN:   --implicit-check-not=@anywarp.shuffle
; RUN: %run tile-matrix-products "%t/swizzled.ll" | FileCheck "%t/swizzled.ll"
; RUN: %run tile-matrix-products "%t/copied.ll" | FileCheck "%t/copied.ll" \
; RUN:   --implicit-check-not=@anywarp.shuffle
; RUN: %run tile-matrix-products "%t/doubled.ll" | FileCheck "%t/doubled.ll"
; SPIR-V's instructions 4457, 4458 and 4459 load, store and multiply tiles.

;--- loop.ll
; Sums stay in their tile round the loop, and go to memory once, after it.
; CHECK-LABEL: again:
; CHECK: [[SUMS:%.+]] = phi target("spirv.CooperativeMatrixKHR", i32, 16, 16, 2, 1)
; CHECK-NOT: @"spirv.4458
; CHECK: @"spirv.4459{{.+}} [[SUMS]], i32 15)
; CHECK-NOT: @"spirv.4458
; CHECK-LABEL: end:
; CHECK: @"spirv.4458
define void @kernel() {
entry:
  br label %again
again:
  %round = phi i32 [ 0, %entry ], [ %next, %again ]
  %c0 = phi i32 [ 0, %entry ], [ %d0, %again ]
  %c1 = phi i32 [ 0, %entry ], [ %d1, %again ]
  %d = call { i32, i32 } @anywarp.matrix.m8n8k16.s32.s8.s8.s32(i32 %round, i32 1, i32 %c0, i32 %c1)
  %d0 = extractvalue { i32, i32 } %d, 0
  %d1 = extractvalue { i32, i32 } %d, 1
  %next = add i32 %round, 1
  %more = icmp ult i32 %next, 9
  br i1 %more, label %again, label %end
end:
  %e0 = phi i32 [ %d0, %again ]
  %e1 = phi i32 [ %d1, %again ]
  %both = add i32 %e0, %e1
  store i32 %both, ptr addrspace(1) null
  ret void
}

;--- parted.ll
; Where lanes take different paths, sums are in their registers.
; CHECK: @"spirv.4459
; CHECK: @"spirv.4458
; CHECK: phi i32
; CHECK: @"spirv.4459
define void @kernel() {
entry:
  %d = call { i32, i32 } @anywarp.matrix.m8n8k16.s32.s8.s8.s32(i32 1, i32 1, i32 0, i32 0)
  %d0 = extractvalue { i32, i32 } %d, 0
  %d1 = extractvalue { i32, i32 } %d, 1
  %lane = call i32 @anywarp.lane()
  %low = icmp ult i32 %lane, 5
  br i1 %low, label %keep, label %clear
keep:
  br label %end
clear:
  br label %end
end:
  %c0 = phi i32 [ %d0, %keep ], [ 0, %clear ]
  %c1 = phi i32 [ %d1, %keep ], [ 0, %clear ]
  call { i32, i32 } @anywarp.matrix.m8n8k16.s32.s8.s8.s32(i32 1, i32 1, i32 %c0, i32 %c1)
  ret void
}

;--- rows.ll
; Rows 48 bytes apart are read where they lie: by rows, 3 words of 16 bytes apart.
; CHECK: @"spirv.4457{{.+}}(ptr addrspace(3) {{.+}}, i32 0, i32 3, i32 16)
define void @kernel() {
  %lane = call i32 @anywarp.lane()
  %row = mul i32 %lane, 48
  %a = call { i32, i32 } @anywarp.matrix.load.x2(i32 %row)
  %a0 = extractvalue { i32, i32 } %a, 0
  %a1 = extractvalue { i32, i32 } %a, 1
  call { i32, i32, i32, i32 } @anywarp.matrix.m16n8k16.s32.s8.s8.s32(
      i32 %a0, i32 %a1, i32 1, i32 0, i32 0, i32 0, i32 0)
  ret void
}

;--- copied.ll
; If all lanes have a row of the factor, each copies its own.
; CHECK-COUNT-4: load i32, ptr addrspace(3)
; CHECK-COUNT-4: store i32 {{.+}}, ptr addrspace(9)
; CHECK: @"spirv.4457{{.+}}(ptr addrspace(9)
define void @kernel() {
  %lane = call i32 @anywarp.lane()
  %other = xor i32 %lane, 2
  %row = mul i32 %other, 48
  %a = call { i32, i32, i32, i32 } @anywarp.matrix.load.x4(i32 %row)
  %a0 = extractvalue { i32, i32, i32, i32 } %a, 0
  %a1 = extractvalue { i32, i32, i32, i32 } %a, 1
  %a2 = extractvalue { i32, i32, i32, i32 } %a, 2
  %a3 = extractvalue { i32, i32, i32, i32 } %a, 3
  call { i32, i32, i32, i32 } @anywarp.matrix.m16n8k32.s32.s8.s8.s32(
      i32 %a0, i32 %a1, i32 %a2, i32 %a3, i32 1, i32 0, i32 0, i32 0, i32 0, i32 0)
  ret void
}

;--- doubled.ll
; A row cannot go to two places.
; CHECK: @anywarp.shuffle
define void @kernel() {
  %lane = call i32 @anywarp.lane()
  %other = xor i32 %lane, 2
  %row = mul i32 %other, 48
  %a = call { i32, i32, i32, i32 } @anywarp.matrix.load.x4(i32 %row)
  %a0 = extractvalue { i32, i32, i32, i32 } %a, 0
  %a2 = extractvalue { i32, i32, i32, i32 } %a, 2
  %a3 = extractvalue { i32, i32, i32, i32 } %a, 3
  call { i32, i32, i32, i32 } @anywarp.matrix.m16n8k32.s32.s8.s8.s32(
      i32 %a0, i32 %a0, i32 %a2, i32 %a3, i32 1, i32 0, i32 0, i32 0, i32 0, i32 0)
  ret void
}

;--- swizzled.ll
; Others go through the lanes' registers.
; CHECK: @anywarp.shuffle
; CHECK: load i32, ptr addrspace(3)
; CHECK: store i32 {{.+}}, ptr addrspace(9)
; CHECK: @"spirv.4457{{.+}}(ptr addrspace(9)
define void @kernel() {
  %lane = call i32 @anywarp.lane()
  %other = xor i32 %lane, 2
  %row = mul i32 %other, 48
  %a = call { i32, i32 } @anywarp.matrix.load.x2(i32 %row)
  %a0 = extractvalue { i32, i32 } %a, 0
  %a1 = extractvalue { i32, i32 } %a, 1
  call { i32, i32, i32, i32 } @anywarp.matrix.m16n8k16.s32.s8.s8.s32(
      i32 %a0, i32 %a1, i32 1, i32 0, i32 0, i32 0, i32 0)
  ret void
}
