; RUN: split-file "%s" "%t"
; RUN: %run finish-exits-first "%t/writes.ll" | FileCheck "%t/writes.ll"
; RUN: %run finish-exits-first "%t/silent.ll" | FileCheck "%t/silent.ll"

;--- writes.ll
; Those that leave pass the start of the other arm.
; CHECK: store i32 1
; CHECK-NEXT: br label %[[GUARD:.+]]
; CHECK: [[GUARD]]:
; CHECK: br i1 {{%.+}}, label %stay, label %end
define void @kernel() {
entry:
  %lane = call i32 @anywarp.lane()
  %leaves = icmp eq i32 %lane, 0
  br i1 %leaves, label %leave, label %stay
leave:
  store i32 1, ptr addrspace(3) null
  br label %end
stay:
  call void @anywarp.barrier(i32 0, i32 0, i1 true)
  %seen = load i32, ptr addrspace(3) null
  store i32 %seen, ptr addrspace(1) null
  br label %end
end:
  ret void
}

;--- silent.ll
; CHECK: br i1 %leaves, label %leave, label %stay
; CHECK: leave:
; CHECK-NEXT: br label %end
define void @kernel() {
entry:
  %lane = call i32 @anywarp.lane()
  %leaves = icmp eq i32 %lane, 0
  br i1 %leaves, label %leave, label %stay
leave:
  br label %end
stay:
  call void @anywarp.barrier(i32 0, i32 0, i1 true)
  br label %end
end:
  ret void
}
