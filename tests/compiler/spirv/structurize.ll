; RUN: split-file "%s" "%t"
; RUN: %run structurize "%t/plain.ll" | FileCheck "%t/plain.ll" --implicit-check-not="phi i1" \
; RUN:   --implicit-check-not="merges at"
; RUN: %run structurize "%t/jump.ll" | FileCheck "%t/jump.ll"
; RUN: %run structurize "%t/convoy.ll" | FileCheck "%t/convoy.ll"

;--- plain.ll
; An ordinary if and loop are one construct each, and need no flag.
; CHECK: selection, merges at %[[JOIN:.+]]
; CHECK: %[[LOOP:.+]]: loop, merges at %[[END:.+]]
; CHECK-DAG: store i32 1
; CHECK-DAG: store i32 2
; CHECK: {{^}}[[JOIN]]:
; CHECK: {{^}}[[LOOP]]:
; CHECK: {{^}}[[END]]:
; CHECK-NEXT: ret void
define void @kernel() {
entry:
  %lane = call i32 @anywarp.lane()
  %low = icmp ult i32 %lane, 5
  br i1 %low, label %left, label %right
left:
  store i32 1, ptr addrspace(7) null
  br label %join
right:
  store i32 2, ptr addrspace(7) null
  br label %join
join:
  br label %loop
loop:
  %round = phi i32 [ 0, %join ], [ %next, %latch ]
  %next = add i32 %round, 1
  %more = icmp ult i32 %next, %lane
  br i1 %more, label %latch, label %end
latch:
  br label %loop
end:
  ret void
}

;--- jump.ll
; `if (low || high)` does not nest. Both ways set a flag, and the body is not copied.
; CHECK: [[FLAG:%.+]] = phi i1
; CHECK: br i1 [[FLAG]], label %[[BODY:[^,]+]],
; CHECK: {{^}}[[BODY]]:
; CHECK-NEXT: store i32 1
; CHECK-NOT: store
define void @kernel() {
entry:
  %lane = call i32 @anywarp.lane()
  %low = icmp ult i32 %lane, 5
  br i1 %low, label %shortcut, label %second
shortcut:
  br label %either
second:
  %high = icmp ugt i32 %lane, 20
  br i1 %high, label %long.way, label %neither
long.way:
  br label %either
neither:
  br label %end
either:
  store i32 1, ptr addrspace(7) null
  br label %end
end:
  ret void
}

;--- convoy.ll
; Every invocation comes to the barrier, but only those that are present run the code around it.
; CHECK: br i1 %low, label %[[BEFORE:[^,]+]], label %[[ALL:.+]]
; CHECK: {{^}}[[BEFORE]]:
; CHECK-NEXT: store i32 1
; CHECK: {{^}}[[ALL]]:
; CHECK-NEXT: call void @anywarp.barrier{{.*}} "present"(i1 %low)
; CHECK-NEXT: br i1 %low, label %[[AFTER:[^,]+]],
; CHECK: {{^}}[[AFTER]]:
; CHECK-NEXT: store i32 2
define void @kernel() {
entry:
  %lane = call i32 @anywarp.lane()
  %low = icmp ult i32 %lane, 5
  br i1 %low, label %stay, label %leave
stay:
  store i32 1, ptr addrspace(7) null
  call void @anywarp.barrier(i32 0, i32 0, i1 true)
  store i32 2, ptr addrspace(7) null
  br label %end
leave:
  br label %end
end:
  ret void
}
