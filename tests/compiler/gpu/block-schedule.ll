; RUN: %run print-block-schedule "%s" | FileCheck "%s" --match-full-lines

define void @kernel() {
entry:
  ; All threads of a block have its index, and read one value from one address.
  ; CHECK: %entry: none parked
  ; CHECK: %all: none parked
  %block = call i32 @anywarp.block.index(i32 0)
  %limit = load i32, ptr addrspace(1) null
  ; A shuffle of such a value gives that value.
  %lane = call i32 @anywarp.lane()
  %passed = call i32 @anywarp.shuffle(i32 -1, i32 %limit, i32 %lane)
  %inside = icmp ult i32 %block, %passed
  br i1 %inside, label %all, label %by.warp
all:
  br label %by.warp

by.warp:
  ; What is uniform in a warp may still part a block.
  ; CHECK: %by.warp: none parked, diverges
  ; CHECK: %one.warp: parked at %by.phi, may be empty
  %warp = call i32 @anywarp.warp()
  %first = icmp eq i32 %warp, 0
  br i1 %first, label %one.warp, label %by.phi
one.warp:
  br label %by.phi

by.phi:
  ; So may a phi where they join.
  ; CHECK: %by.phi: none parked, joins, diverges
  %came = phi i1 [ true, %one.warp ], [ false, %by.warp ]
  br i1 %came, label %again, label %by.vote
again:
  br label %by.vote

by.vote:
  ; A barrier's vote is the same for all.
  ; CHECK: %by.vote: none parked, joins
  ; CHECK: %agreed: none parked
  %votes = call i32 @anywarp.barrier.vote(i32 0, i32 0, i1 true, i1 %first)
  %any = icmp ne i32 %votes, 0
  br i1 %any, label %agreed, label %by.local
agreed:
  br label %by.local

by.local:
  ; One address of the local array is another word for each thread.
  ; CHECK: %by.local: none parked, diverges
  %own = load i32, ptr addrspace(10) null
  %zero = icmp eq i32 %own, 0
  br i1 %zero, label %by.race, label %end
by.race:
  ; Threads that race may see different values.
  ; CHECK: %by.race: parked at %end, may be empty, diverges
  %seen = load atomic i32, ptr addrspace(1) null monotonic, align 4
  %set = icmp ne i32 %seen, 0
  br i1 %set, label %late, label %end
late:
  br label %end
end:
  ret void
}
