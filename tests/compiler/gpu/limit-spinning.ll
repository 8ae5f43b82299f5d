; RUN: %run limit-spinning "%s" | FileCheck "%s"

define void @kernel() {
entry:
  br label %wait

wait:
  ; A wait counts its rounds down. At 0, or after another's fault, it reports one and returns.
  ; CHECK: wait:
  ; CHECK: [[LEFT:%.+]] = phi i32 [ {{[0-9]+}}, %entry ]
  ; CHECK: [[FEWER:%.+]] = {{sub|add}} i32 [[LEFT]], {{-?1}}
  ; CHECK-DAG: load atomic i32, ptr addrspace(7)
  ; CHECK-DAG: icmp eq i32 [[FEWER]], 0
  ; CHECK: cmpxchg ptr addrspace(7)
  ; CHECK: ret void
  %seen = load atomic i32, ptr addrspace(1) null acquire, align 4
  %set = icmp ne i32 %seen, 0
  br i1 %set, label %between, label %wait
between:
  br label %work

work:
  ; A loop that waits for no other thread may run as long as it likes.
  ; CHECK: {{^}}work:
  ; CHECK-NEXT: %round = phi
  ; CHECK-NOT: {{phi|cmpxchg}}
  %round = phi i64 [ 0, %between ], [ %next, %work ]
  %old = atomicrmw add ptr addrspace(1) null, i32 1 monotonic
  %next = add i64 %round, 1
  %done = icmp eq i64 %next, 0
  br i1 %done, label %end, label %work
end:
  ret void
}
