; RUN: %run choose-shuffles-gfx90a "%s" | FileCheck "%s" --check-prefixes=CHECK,GCN
; RUN: %run choose-shuffles-gfx1100 "%s" | FileCheck "%s" --check-prefixes=CHECK,RDNA

define void @kernel() {
  %lane = call i32 @anywarp.lane()
  %word = load i32, ptr addrspace(1) null

  ; Neighbours swap by a permutation of each quad: 1, 0, 3, 2.
  ; CHECK: @llvm.amdgcn.update.dpp.i32(i32 0, i32 %word, i32 [[#%d,0xB1]],
  %neighbour = xor i32 %lane, 1
  %a = call i32 @anywarp.shuffle(i32 -1, i32 %word, i32 %neighbour)

  ; Before gfx10, DPP cannot cross rows in this way.
  ; GCN: @llvm.amdgcn.ds.swizzle(i32 %word, i32 [[#%d,0x401F]])
  ; RDNA: @llvm.amdgcn.permlanex16
  %opposite = xor i32 %lane, 16
  %b = call i32 @anywarp.shuffle(i32 -1, i32 %word, i32 %opposite)

  ; Two warps in a wave have a lane 5 each.
  ; GCN: @llvm.amdgcn.ds.swizzle(i32 %word, i32 [[#%d,0x1400]])
  ; RDNA: @llvm.amdgcn.readlane.i32(i32 %word, i32 5)
  %c = call i32 @anywarp.shuffle(i32 -1, i32 %word, i32 5)

  ; CHECK: call i32 @anywarp.shuffle(i32 -1, i32 %word, i32 %word)
  %d = call i32 @anywarp.shuffle(i32 -1, i32 %word, i32 %word)
  ret void
}
