; RUN: %run merge-guarded-loads "%s" | FileCheck "%s"

define void @kernel() {
  %from = load ptr addrspace(1), ptr addrspace(4) null
  %inside = load i1, ptr addrspace(3) null
  ; CHECK: %next = getelementptr
  ; CHECK: br i1 %inside, label %load.a
  br i1 %inside, label %load.a, label %a.join
load.a:
  ; CHECK: %a = load
  ; CHECK-NEXT: %b = load
  ; CHECK-NEXT: br
  %a = load i32, ptr addrspace(1) %from
  br label %a.join
a.join:
  ; CHECK: %b.or.seven = phi i32 [ %b, %load.a ], [ 7, %0 ]
  %a.or.zero = phi i32 [ %a, %load.a ], [ 0, %0 ]
  store i32 %a.or.zero, ptr addrspace(3) null
  %next = getelementptr i8, ptr addrspace(1) %from, i64 128
  br i1 %inside, label %load.b, label %b.join
load.b:
  %b = load i32, ptr addrspace(1) %next
  br label %b.join
b.join:
  %b.or.seven = phi i32 [ %b, %load.b ], [ 7, %a.join ]
  ; This store may be to the same address.
  store i32 %b.or.seven, ptr addrspace(1) %next
  br i1 %inside, label %load.overwritten, label %overwritten.join
; CHECK: {{^}}load.overwritten:
load.overwritten:
  %overwritten = load i32, ptr addrspace(1) %from
  br label %overwritten.join
overwritten.join:
  call void @anywarp.barrier(i32 0, i32 0, i1 true)
  br i1 %inside, label %load.after.barrier, label %after.barrier.join
; CHECK: {{^}}load.after.barrier:
load.after.barrier:
  %after.barrier = load i32, ptr addrspace(1) %from
  br label %after.barrier.join
after.barrier.join:
  %found = load ptr addrspace(1), ptr addrspace(1) %from
  br i1 %inside, label %load.dependent, label %dependent.join
; CHECK: {{^}}load.dependent:
load.dependent:
  %dependent = load i32, ptr addrspace(1) %found
  br label %dependent.join
dependent.join:
  br i1 %inside, label %load.too.large, label %too.large.join
; CHECK: {{^}}load.too.large:
load.too.large:
  %too.large = load <16 x i32>, ptr addrspace(1) %from
  br label %too.large.join
too.large.join:
  br i1 %inside, label %load.small, label %small.join
; CHECK: {{^}}load.small:
load.small:
  %small = load i32, ptr addrspace(1) %from
  br label %small.join
small.join:
  br i1 %inside, label %opposite.join, label %load.opposite
; CHECK: {{^}}load.opposite:
load.opposite:
  %opposite = load i32, ptr addrspace(1) %from
  br label %opposite.join
opposite.join:
  br i1 %inside, label %polled.join, label %load.polled
; CHECK: {{^}}load.polled:
load.polled:
  %polled = load volatile i32, ptr addrspace(1) %from
  br label %polled.join
polled.join:
  ret void
}
