; RUN: %run sink-offsets,join-halves "%s" | FileCheck "%s"

define void @kernel() {
entry:
  %base = load i64, ptr addrspace(4) null
  %lane = call i32 @anywarp.lane()
  %offset = zext i32 %lane to i64
  br label %later
later:
  ; CHECK-LABEL: later:
  ; CHECK-NEXT: [[FROZEN:%.+]] = freeze i32 %lane
  ; CHECK-NEXT: [[OFFSET:%.+]] = zext i32 [[FROZEN]] to i64
  ; CHECK-NEXT: add i64 %base, [[OFFSET]]
  %address = add i64 %base, %offset
  %pointer = inttoptr i64 %address to ptr addrspace(1)
  %word = load i32, ptr addrspace(1) %pointer

  ; CHECK: [[JOINED:%.+]] = call i32 @llvm.amdgcn.perm(i32 %lane, i32 %word, i32 [[#%d,0x05040100]])
  ; CHECK-NEXT: store i32 [[JOINED]]
  %low = and i32 %word, 65535
  %high = shl i32 %lane, 16
  %joined = or i32 %high, %low
  store i32 %joined, ptr addrspace(1) %pointer
  ret void
}
