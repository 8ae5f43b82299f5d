; RUN: %run count-votes "%s" | FileCheck "%s" \
; RUN:   --implicit-check-not="call {{.*}}@anywarp.barrier.vote"

; Votes are added up before a plain barrier, and read after it.
; CHECK: atomicrmw add ptr addrspace(9)
; CHECK: call void @anywarp.barrier(i32 0, i32 0, i1 true)
; CHECK: load {{.*}}i32, ptr addrspace(9)
define void @kernel() {
  %lane = call i32 @anywarp.lane()
  %odd = trunc i32 %lane to i1
  %count = call i32 @anywarp.barrier.vote(i32 0, i32 0, i1 true, i1 %odd)
  store i32 %count, ptr addrspace(1) null
  ret void
}
