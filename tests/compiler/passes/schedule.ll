; RUN: split-file "%s" "%t"
; RUN: %run print-schedule "%t/branches.ll" | FileCheck "%t/branches.ll" --match-full-lines
; RUN: %run print-schedule "%t/loops.ll" | FileCheck "%t/loops.ll" --match-full-lines

;--- branches.ll
define void @kernel() {
entry:
  %block = call i32 @anywarp.block.index(i32 0)
  %lane = call i32 @anywarp.lane()
  %uniform = icmp eq i32 %block, 0
  %varying = icmp ult i32 %lane, %block
  ; A uniform branch parks no lane.
  ; CHECK: %entry: none parked
  ; CHECK: %all: none parked
  br i1 %uniform, label %all, label %split
all:
  br label %split

split:
  ; After a divergent one both arms run, while the other's lanes wait before or after theirs.
  ; CHECK: %split: none parked, diverges
  ; CHECK-NEXT: {{%(left|right)}}: parked at [[SECOND:%(left|right)]], may be empty
  ; CHECK-NEXT: [[SECOND]]: parked at %join, may be empty
  br i1 %varying, label %left, label %right
left:
  br label %join
right:
  br label %join

join:
  ; CHECK: %join: none parked, joins, diverges
  br i1 %varying, label %outer, label %end
outer:
  ; A uniform branch stays one inside a divergent region.
  ; CHECK: %outer: parked at %end, may be empty
  ; CHECK: %inner: parked at %end
  ; CHECK: %rest: parked at %end
  br i1 %uniform, label %inner, label %rest
inner:
  br label %rest
rest:
  br label %end
end:
  ; CHECK: %end: none parked, joins
  ret void
}

;--- loops.ll
define void @kernel() {
entry:
  %block = call i32 @anywarp.block.index(i32 0)
  %lane = call i32 @anywarp.lane()
  br label %counted

  ; The order is that of the control flow, and not of the text.
end:
  ret void

counted:
  ; Lanes that part inside a loop meet again before the next round, and leave together.
  ; CHECK: %counted: none parked, diverges
  ; CHECK-NEXT: %some: parked at %latch, may be empty
  ; CHECK-NEXT: %latch: none parked, joins
  ; CHECK-NEXT: %between: none parked
  %round = phi i32 [ 0, %entry ], [ %next.round, %latch ]
  %turn = icmp ult i32 %round, %lane
  br i1 %turn, label %some, label %latch
some:
  br label %latch
latch:
  %next.round = add i32 %round, 1
  %more = icmp ult i32 %next.round, %block
  br i1 %more, label %counted, label %between
between:
  br label %divergent

divergent:
  ; Lanes that left in earlier rounds wait at the exit.
  ; CHECK-NEXT: %divergent: parked at %end, diverges
  ; CHECK-NEXT: %end: none parked, joins
  %step = phi i32 [ 0, %between ], [ %next.step, %divergent ]
  %next.step = add i32 %step, 1
  %again = icmp ult i32 %next.step, %lane
  br i1 %again, label %divergent, label %end
}
