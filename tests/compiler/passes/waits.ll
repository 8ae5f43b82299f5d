; RUN: split-file "%s" "%t"
; RUN: %run print-waits "%t/none.ll" | FileCheck "%t/none.ll"
; RUN: %run print-waits "%t/arms.ll" | FileCheck "%t/arms.ll"
; RUN: %run print-waits "%t/write.ll" | FileCheck "%t/write.ll"
; RUN: %run insert-yields,print-waits "%t/lock.ll" | FileCheck "%t/lock.ll"
; RUN: %run insert-yields,print-waits "%t/columns.ll" | FileCheck "%t/columns.ll"

;--- none.ll
; CHECK: waits: 0
define void @kernel() {
entry:
  %lane = call i32 @anywarp.lane()
  %block = call i32 @anywarp.block.index(i32 0)
  %some = icmp ult i32 %lane, %block
  ; No lane is parked.
  call void @anywarp.barrier(i32 0, i32 0, i1 false)
  br i1 %some, label %active, label %join
active:
  ; It names only the lanes that are here.
  %here = call i32 @anywarp.active.mask()
  %first = call i32 @anywarp.shuffle(i32 %here, i32 %lane, i32 0)
  ; The parked lanes will come to no vote.
  %vote = call i32 @anywarp.ballot(i32 -1, i1 true)
  br label %join
join:
  %second = call i32 @anywarp.shuffle(i32 -1, i32 %lane, i32 0)
  br i1 %some, label %stay, label %end
stay:
  ; The parked lanes do nothing but exit.
  call void @anywarp.barrier(i32 0, i32 0, i1 false)
  br label %end
end:
  ret void
}

;--- arms.ll
; Shuffles on two arms meet. The arm that runs first needs the lanes of the other.
; CHECK: waits: 1
; CHECK-NEXT: {{%left: .* needs lanes at %right$|%right: .* needs lanes at %left$}}
define void @kernel() {
entry:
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
  ret void
}

;--- write.ll
; A barrier waits for lanes that write before they exit.
; CHECK: waits: 1
; CHECK-NEXT: %some: {{.*}}barrier{{.*}} needs lanes at %end{{$}}
define void @kernel() {
entry:
  %lane = call i32 @anywarp.lane()
  %low = icmp ult i32 %lane, 5
  br i1 %low, label %some, label %end
some:
  call void @anywarp.barrier(i32 0, i32 0, i1 false)
  br label %end
end:
  store i32 %lane, ptr addrspace(3) null
  ret void
}

;--- lock.ll
; The lane that has the lock is parked before the store that the others wait for.
; CHECK: waits: 1
; CHECK-NEXT: %lock: {{.*}}yield{{.*}} needs lanes at %unlock, which may release it
define void @kernel() {
entry:
  %mutex = call ptr addrspace(1) @anywarp.variable(i32 0)
  br label %lock
lock:
  %old = atomicrmw xchg ptr addrspace(1) %mutex, i32 1 acquire
  %free = icmp eq i32 %old, 0
  br i1 %free, label %unlock, label %lock
unlock:
  store atomic i32 0, ptr addrspace(1) %mutex release, align 4
  ret void
}

;--- columns.ll
; Each lane waits in its own column of a table, so no other lane's store can release it.
; CHECK: waits: 1
; CHECK-NEXT: %wait: {{.*}}yield{{.*}} needs lanes at %publish{{$}}
define void @kernel() {
entry:
  %lane = call i32 @anywarp.lane()
  %wide = zext i32 %lane to i64
  %column = shl i64 %wide, 2
  %above = inttoptr i64 %column to ptr addrspace(1)
  %next.row = add i64 %column, 128
  %own = inttoptr i64 %next.row to ptr addrspace(1)
  br label %wait
wait:
  %seen = load atomic i32, ptr addrspace(1) %above acquire, align 4
  %ready = icmp ne i32 %seen, 0
  br i1 %ready, label %publish, label %wait
publish:
  store atomic i32 1, ptr addrspace(1) %own release, align 4
  ret void
}
