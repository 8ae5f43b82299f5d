; RUN: %run flatten-pointers,resolve-spaces,validate-spaces "%s" | FileCheck "%s" --check-prefixes=CHECK,WHOLE
; RUN: %run flatten-pointers,resolve-scattered-spaces,validate-spaces "%s" | FileCheck "%s" --check-prefixes=CHECK,PIECES

define void @kernel() {
entry:
  %parameters = call ptr addrspace(4) @anywarp.parameters()
  ; The host adds the bias to the parameter, which an odd offset asks for.
  ; CHECK: [[BIASED:%.*]] = call i64 @gpu.launch.word.i64.i32(i32 129)
  %first = load i64, ptr addrspace(4) %parameters, align 8
  br label %loop

loop:
  ; A pointer that steps through a loop has a biased twin, so no round adds the bias.
  ; CHECK: phi i64 [ [[BIASED]], %entry ]
  ; CHECK-NOT: @gpu.launch.word.i64.i32(i32 8)
  ; CHECK: br i1
  %address = phi i64 [ %first, %entry ], [ %next, %loop ]
  %word = inttoptr i64 %address to ptr addrspace(1)
  %value = load i64, ptr addrspace(1) %word, align 8
  %next = add i64 %address, 8
  %more = icmp eq i64 %value, 0
  br i1 %more, label %loop, label %loaded

loaded:
  ; The words of a vector share the table's entry for one address. Others do too, unless the
  ; allocation may be in pieces.
  ; CHECK: sub i64 [[BASE:%[0-9]+]],
  ; CHECK: store i32 1
  ; CHECK: sub i64 [[BASE]],
  ; CHECK: store i32 2
  ; WHOLE: sub i64 [[BASE]],
  ; PIECES: [[NEXT:%[0-9]+]] = add i64 [[BASE]], 8
  ; PIECES: sub i64 [[NEXT]],
  ; CHECK: store i32 3
  %low = inttoptr i64 %value to ptr addrspace(1)
  store i32 1, ptr addrspace(1) %low, align 8
  %four = add i64 %value, 4
  %high = inttoptr i64 %four to ptr addrspace(1)
  store i32 2, ptr addrspace(1) %high, align 4
  %eight = add i64 %value, 8
  %after = inttoptr i64 %eight to ptr addrspace(1)
  store i32 3, ptr addrspace(1) %after, align 4
  ret void
}
