; RUN: split-file "%s" "%t"
; RUN: %run check-lanes "%t/apart.ll" | FileCheck "%t/apart.ll"
; RUN: %run check-lanes "%t/safe.ll" | FileCheck "%t/safe.ll" --implicit-check-not=addrspace

;--- apart.ll
define void @kernel() {
entry:
  %lane = call i32 @anywarp.lane()
  %low = icmp ult i32 %lane, 5
  br i1 %low, label %some, label %end
some:
  ; The lanes that meet note those that they name and miss.
  ; CHECK: %early = call
  ; CHECK: call i32 @anywarp.active.mask()
  ; CHECK: atomicrmw or ptr addrspace(9)
  %early = call i32 @anywarp.ballot(i32 -1, i1 true)
  br label %end
end:
  ; One that turns up later finds its bit, and reports a fault.
  ; CHECK: load i32, ptr addrspace(9)
  ; CHECK: cmpxchg ptr addrspace(7)
  ; CHECK: %late = call
  %late = call i32 @anywarp.ballot(i32 -1, i1 true)
  ret void
}

;--- safe.ll
; CHECK: define {{.*}}@kernel(
define void @kernel() {
entry:
  %lane = call i32 @anywarp.lane()
  %low = icmp ult i32 %lane, 5
  br i1 %low, label %some, label %join
some:
  ; It names only the lanes that are here.
  %here = call i32 @anywarp.active.mask()
  %own = call i32 @anywarp.ballot(i32 %here, i1 true)
  br label %join
join:
  ; No lane is elsewhere.
  %all = call i32 @anywarp.ballot(i32 -1, i1 true)
  br i1 %low, label %stay, label %end
stay:
  ; The others only exit.
  %rest = call i32 @anywarp.ballot(i32 -1, i1 true)
  br label %end
end:
  ret void
}
