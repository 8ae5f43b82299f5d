; RUN: %run unroll-loops "%s" | FileCheck "%s"

define void @kernel() {
entry:
  %count = load i32, ptr addrspace(1) null
  br label %outer

; Two rounds of two: the outer loop is an inner one once that has gone.
; CHECK-LABEL: outer:
; CHECK-COUNT-4: store volatile i16
; CHECK-NOT: store volatile i16
outer:
  %i = phi i16 [ 0, %entry ], [ %next.i, %latch ]
  br label %inner
inner:
  %j = phi i16 [ 0, %outer ], [ %next.j, %inner ]
  store volatile i16 %j, ptr addrspace(1) null
  %next.j = add i16 %j, 1
  %more.j = icmp ult i16 %next.j, 2
  br i1 %more.j, label %inner, label %latch
latch:
  %next.i = add i16 %i, 1
  %more.i = icmp ult i16 %next.i, 2
  br i1 %more.i, label %outer, label %long

; CHECK: br i1 %more.k, label %long
long:
  %k = phi i32 [ 0, %latch ], [ %next.k, %long ]
  store volatile i32 %k, ptr addrspace(1) null
  %next.k = add i32 %k, 1
  %more.k = icmp ult i32 %next.k, 1000
  br i1 %more.k, label %long, label %unknown

; CHECK: br i1 %more.l, label %unknown
unknown:
  %l = phi i32 [ 0, %long ], [ %next.l, %unknown ]
  %next.l = add i32 %l, 1
  %more.l = icmp ult i32 %next.l, %count
  br i1 %more.l, label %unknown, label %breaking

; Lanes may leave this one in different rounds.
; CHECK: br i1 %more.m, label %breaking
breaking:
  %m = phi i32 [ 0, %unknown ], [ %next.m, %rest ]
  %breaks = load volatile i1, ptr addrspace(1) null
  br i1 %breaks, label %end, label %rest
rest:
  %next.m = add i32 %m, 1
  %more.m = icmp ult i32 %next.m, 2
  br i1 %more.m, label %breaking, label %end

end:
  ret void
}
