; The input is warp code, whose first arguments are the block, the frame and the warp's index.
; RUN: split-file "%s" "%t"
; RUN: %run print-common-values "%t/together.ll" | FileCheck "%t/together.ll"
; RUN: %run print-common-values "%t/early-exit.ll" | FileCheck "%t/early-exit.ll"
; RUN: %run print-common-values "%t/rounds.ll" | FileCheck "%t/rounds.ll"
; RUN: not %run print-common-values "%t/thread-ir.ll" 2>&1 | FileCheck "%t/thread-ir.ll"

;--- together.ll
define void @kernel(ptr %block, ptr %frame, i32 %warp) {
entry:
  ; The block's constants are common, and the warp's index and frame are not.
  ; CHECK: %size: common
  ; CHECK: %first: differs
  ; CHECK: %slot: differs
  %size = load i32, ptr %block, !invariant.load !{}
  %first = icmp eq i32 %warp, 0
  %slot = getelementptr i8, ptr %frame, i32 %size

  ; Warps take turns, so another may have stored there in between.
  ; CHECK: %data: differs
  %data = load i32, ptr %block
  br i1 %first, label %one, label %join
one:
  br label %join
join:
  ; Warps came by different edges.
  ; CHECK: %joined: differs
  %joined = phi i32 [ 1, %one ], [ 2, %entry ]
  br label %loop

loop:
  ; All warps go round as often.
  ; CHECK: %round: common
  ; CHECK: warps suspend together, and exit together
  %round = phi i32 [ 0, %join ], [ %next, %loop ]
  call void @anywarp.suspend(i32 0)
  %next = add i32 %round, 1
  %more = icmp ult i32 %next, %size
  br i1 %more, label %loop, label %end
end:
  ret void
}

;--- early-exit.ll
; Some warps exit while the others go on to one suspension.
; CHECK: warps suspend together, and exit apart
define void @kernel(ptr %block, ptr %frame, i32 %warp) {
  %stays = icmp ult i32 %warp, 2
  br i1 %stays, label %stay, label %end
stay:
  call void @anywarp.suspend(i32 0)
  br label %end
end:
  ret void
}

;--- rounds.ll
; A warp that has left the loop is at another suspension than those that are still in it.
; CHECK: %rounds: differs
; CHECK: warps suspend apart, and exit apart
define void @kernel(ptr %block, ptr %frame, i32 %warp) {
entry:
  br label %loop
loop:
  %round = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @anywarp.suspend(i32 0)
  %next = add i32 %round, 1
  %more = icmp ult i32 %next, %warp
  br i1 %more, label %loop, label %end
end:
  %rounds = phi i32 [ %next, %loop ]
  call void @anywarp.suspend(i32 0)
  ret void
}

;--- thread-ir.ll
; CHECK: needs warp code
define void @kernel() {
  %lane = call i32 @anywarp.lane()
  ret void
}
