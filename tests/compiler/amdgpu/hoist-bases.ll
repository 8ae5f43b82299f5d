; RUN: %run hoist-bases "%s" | FileCheck "%s"

define void @kernel() {
entry:
  %pointer = load volatile i64, ptr addrspace(1) null
  %row = load volatile i64, ptr addrspace(1) null
  ; CHECK: [[ROW:%.*]] = shl i64 %row, 2
  ; CHECK-NEXT: [[BASE:%.*]] = add i64 %pointer, [[ROW]]
  ; CHECK-NEXT: br label %loop
  br label %loop

loop:
  %i = load volatile i64, ptr addrspace(1) null
  ; CHECK: [[STEP:%.*]] = shl i64 %i, 2
  ; CHECK-NEXT: add i64 [[BASE]], [[STEP]]
  %index = add nsw i64 %i, %row
  %offset = shl nsw i64 %index, 2
  %address = add i64 %offset, %pointer
  store volatile i64 %address, ptr addrspace(1) null

  ; This index has another use.
  ; CHECK: %second = add i64 %pointer, %shared.offset
  %shared = add i64 %row, %i
  %shared.offset = shl i64 %shared, 3
  %second = add i64 %pointer, %shared.offset
  store volatile i64 %second, ptr addrspace(1) null
  store volatile i64 %shared, ptr addrspace(1) null

  ; Both terms of this one change.
  ; CHECK: %third = add i64 %pointer, %both.offset
  %both = add i64 %i, %second
  %both.offset = shl i64 %both, 2
  %third = add i64 %pointer, %both.offset
  %more = icmp ne i64 %third, 0
  br i1 %more, label %loop, label %end

end:
  ret void
}
