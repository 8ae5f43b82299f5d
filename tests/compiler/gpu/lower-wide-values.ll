; RUN: %run lower-wide-atomics "%s" | FileCheck "%s" --implicit-check-not=" i128"

; The limit on spinning compares what a loop has read with what it read in the round before.
define void @kernel() {
entry:
  br label %poll
poll:
  ; CHECK: poll:
  ; CHECK-COUNT-2: phi i64
  ; CHECK-COUNT-2: icmp eq i64
  %last = phi i128 [ 0, %entry ], [ %kept, %poll ]
  %pair = load atomic i128, ptr addrspace(1) null monotonic, align 16
  %same = icmp eq i128 %last, %pair
  %flag = load volatile i1, ptr addrspace(1) null
  %kept = select i1 %flag, i128 %pair, i128 %last
  br i1 %same, label %poll, label %end
end:
  ret void
}
