; RUN: split-file "%s" "%t"
; RUN: %run funnel "%t/shuffles.ll" | FileCheck "%t/shuffles.ll" \
; RUN:   --implicit-check-not="call i32 @anywarp.shuffle"
; RUN: %run funnel "%t/barriers.ll" | FileCheck "%t/barriers.ll" \
; RUN:   --implicit-check-not="call void @anywarp.barrier"
; RUN: %run funnel "%t/unmatched.ll" | FileCheck "%t/unmatched.ll" --implicit-check-not=switch

;--- shuffles.ll
; Shuffles on opposite arms become one, which takes each lane's own operands.
; CHECK: call i32 @anywarp.shuffle(i32 {{.+}}, i32 %{{.+}}, i32 %{{.+}})
define void @kernel() {
  %lane = call i32 @anywarp.lane()
  %low = icmp ult i32 %lane, 5
  br i1 %low, label %left, label %right
left:
  %a = call i32 @anywarp.shuffle(i32 -1, i32 1, i32 31)
  br label %end
right:
  %b = call i32 @anywarp.shuffle(i32 -1, i32 2, i32 0)
  br label %end
end:
  %value = phi i32 [ %a, %left ], [ %b, %right ]
  store i32 %value, ptr addrspace(1) null
  ret void
}

;--- barriers.ll
; So do barriers, even where whole warps part.
; CHECK: call void @anywarp.barrier
define void @kernel() {
  %warp = call i32 @anywarp.warp()
  %first = icmp eq i32 %warp, 0
  br i1 %first, label %left, label %right
left:
  call void @anywarp.barrier(i32 0, i32 0, i1 false)
  br label %end
right:
  call void @anywarp.barrier(i32 0, i32 0, i1 false)
  br label %end
end:
  ret void
}

;--- unmatched.ll
; Operations with other masks, or of other kinds, do not meet.
; CHECK-DAG: %a = call i32 @anywarp.shuffle(i32 31,
; CHECK-DAG: %b = call i32 @anywarp.shuffle(i32 -32,
; CHECK-DAG: %c = call i32 @anywarp.ballot(i32 31,
define void @kernel() {
  %lane = call i32 @anywarp.lane()
  %low = icmp ult i32 %lane, 5
  br i1 %low, label %left, label %right
left:
  %a = call i32 @anywarp.shuffle(i32 31, i32 1, i32 0)
  br label %end
right:
  %b = call i32 @anywarp.shuffle(i32 -32, i32 2, i32 31)
  %c = call i32 @anywarp.ballot(i32 31, i1 true)
  br label %end
end:
  ret void
}
