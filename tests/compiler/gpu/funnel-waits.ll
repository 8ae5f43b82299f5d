; RUN: split-file "%s" "%t"
; RUN: %run funnel "%t/named.ll" | FileCheck "%t/named.ll" \
; RUN:   --implicit-check-not="call void @anywarp.barrier.arrive" --implicit-check-not="match.any"
; RUN: %run funnel "%t/lock.ll" | FileCheck "%t/lock.ll" \
; RUN:   --implicit-check-not="call void @anywarp.yield"
; RUN: %run funnel "%t/between-blocks.ll" | FileCheck "%t/between-blocks.ll" \
; RUN:   --implicit-check-not=switch

;--- named.ll
; Only barriers for the whole block are left. Whole warps come to them, so a shuffle stays.
; CHECK: %own = call i32 @anywarp.shuffle(i32 -1, i32 1, i32 0)
; CHECK: call void @anywarp.barrier(i32 0, i32 0, i1 true)
; CHECK: call i32 @anywarp.barrier.vote(i32 0, i32 0, i1 true
define void @kernel() {
  %warp = call i32 @anywarp.warp()
  %first = icmp eq i32 %warp, 0
  br i1 %first, label %left, label %right
left:
  %own = call i32 @anywarp.shuffle(i32 -1, i32 1, i32 0)
  call void @anywarp.barrier.arrive(i32 1, i32 64, i1 true)
  br label %end
right:
  call void @anywarp.barrier(i32 1, i32 64, i1 true)
  br label %end
end:
  ret void
}

;--- lock.ll
; A lane that does not get the lock lets the others run.
; CHECK: switch
; CHECK: call void @anywarp.barrier(i32 0, i32 0, i1 true)
define void @kernel() {
entry:
  br label %spin
spin:
  %old = atomicrmw xchg ptr addrspace(1) null, i32 1 acquire
  %taken = icmp ne i32 %old, 0
  br i1 %taken, label %spin, label %end
end:
  store atomic i32 0, ptr addrspace(1) null release, align 4
  ret void
}

;--- between-blocks.ll
; CHECK: load atomic
define void @kernel() {
entry:
  br label %spin
spin:
  %flag = load atomic i32, ptr addrspace(1) null acquire, align 4
  %waits = icmp eq i32 %flag, 0
  br i1 %waits, label %spin, label %end
end:
  ret void
}
