; RUN: split-file "%s" "%t"
; RUN: %run funnel "%t/named.ll" | FileCheck "%t/named.ll" \
; RUN:   --implicit-check-not="call void @anywarp.barrier.arrive" --implicit-check-not="match.any"
; RUN: %run funnel "%t/lock.ll" | FileCheck "%t/lock.ll" \
; RUN:   --implicit-check-not="call void @anywarp.yield"
; RUN: %run funnel "%t/between-blocks.ll" | FileCheck "%t/between-blocks.ll" \
; RUN:   --implicit-check-not=switch
; RUN: %run funnel "%t/retry.ll" | FileCheck "%t/retry.ll" --implicit-check-not=switch
; RUN: %run funnel "%t/versions.ll" | FileCheck "%t/versions.ll"
; RUN: %run funnel "%t/look-back.ll" | FileCheck "%t/look-back.ll" --implicit-check-not=switch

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
; A lane that does not get the lock lets the others run. Other warps do anyway.
; CHECK: switch
; CHECK-NOT: call void @anywarp.barrier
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

;--- retry.ll
; A lane that is left alone succeeds, so it needs no other.
; CHECK: cmpxchg
define void @kernel() {
entry:
  br label %retry
retry:
  %seen = phi i32 [ 0, %entry ], [ %found, %retry ]
  %tripled = mul i32 %seen, 3
  %swap = cmpxchg ptr addrspace(1) null, i32 %seen, i32 %tripled monotonic monotonic
  %found = extractvalue { i32, i1 } %swap, 0
  %done = extractvalue { i32, i1 } %swap, 1
  br i1 %done, label %end, label %retry
end:
  store i32 0, ptr addrspace(1) null
  ret void
}

;--- versions.ll
; It looks the same, but expects only even numbers, and so is a lock.
; CHECK: switch
define void @kernel() {
entry:
  br label %retry
retry:
  %seen = phi i32 [ 0, %entry ], [ %found, %retry ]
  %even = and i32 %seen, -2
  %odd = or i32 %seen, 1
  %swap = cmpxchg ptr addrspace(1) null, i32 %even, i32 %odd monotonic monotonic
  %found = extractvalue { i32, i1 } %swap, 0
  %done = extractvalue { i32, i1 } %swap, 1
  br i1 %done, label %end, label %retry
end:
  store i32 0, ptr addrspace(1) null
  ret void
}

;--- look-back.ll
; A lane that is done writes only what no other lane of its warp waits for.
; CHECK: load atomic
define void @kernel() {
entry:
  %lane = call i32 @anywarp.lane()
  %wide = zext i32 %lane to i64
  %column = shl i64 %wide, 2
  %earlier = inttoptr i64 %column to ptr addrspace(1)
  br label %spin
spin:
  %flag = load atomic i32, ptr addrspace(1) %earlier monotonic, align 4
  %waits = icmp eq i32 %flag, 0
  br i1 %waits, label %spin, label %end
end:
  %next = add i64 %column, 1024
  %own = inttoptr i64 %next to ptr addrspace(1)
  store atomic i32 1, ptr addrspace(1) %own monotonic, align 4
  store i32 1, ptr addrspace(3) null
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
