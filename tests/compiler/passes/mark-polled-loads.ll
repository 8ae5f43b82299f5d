; RUN: %run mark-polled-loads "%s" \
; RUN:   | FileCheck "%s" --implicit-check-not="load atomic" --implicit-check-not=volatile

; A wait on a .cg load. Atomic loads are of integers.
; CHECK-LABEL: @cached_globally(
; CHECK: [[BITS:%.+]] = load atomic i32, ptr addrspace(1) null monotonic
; CHECK: bitcast i32 [[BITS]] to float
define void @cached_globally() {
entry:
  br label %loop
loop:
  %seen = load volatile float, ptr addrspace(1) null
  %set = fcmp ogt float %seen, 0.0
  br i1 %set, label %end, label %loop
end:
  ret void
}

; A plain load after a fence. For shared memory the scope is the block.
; CHECK-LABEL: @fenced(
; CHECK: load atomic i32, ptr addrspace(3) null syncscope("singlethread") monotonic
define internal void @fenced() {
entry:
  br label %loop
loop:
  fence seq_cst
  %seen = load i32, ptr addrspace(3) null
  %set = icmp ne i32 %seen, 0
  br i1 %set, label %end, label %loop
end:
  ret void
}

; No other thread can write local memory.
; CHECK-LABEL: @local(
define internal void @local() {
entry:
  br label %loop
loop:
  fence seq_cst
  %seen = load i32, ptr addrspace(5) null
  %set = icmp ne i32 %seen, 0
  br i1 %set, label %end, label %loop
end:
  ret void
}

; A counted loop that reloads its bound waits for nothing, and a .cg load outside a loop neither.
; CHECK-LABEL: @counted(
; CHECK: %once = load i32
; CHECK: %bound = load i32
define internal void @counted(ptr addrspace(1) %out) {
entry:
  %once = load volatile i32, ptr addrspace(1) %out
  br label %loop
loop:
  %round = phi i32 [ 0, %entry ], [ %next, %loop ]
  store i32 %round, ptr addrspace(1) %out
  %next = add i32 %round, 1
  %bound = load i32, ptr addrspace(1) null
  %more = icmp slt i32 %next, %bound
  br i1 %more, label %loop, label %end
end:
  ret void
}
