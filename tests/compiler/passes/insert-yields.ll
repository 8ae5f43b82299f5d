; RUN: %run insert-yields "%s" | FileCheck "%s" --implicit-check-not="call void @anywarp.yield"

; A loop that spins gives the others a turn in every round, on its back edge.
; CHECK-LABEL: @spin(
; CHECK: latch:
; CHECK-NEXT: call void @anywarp.yield(i32 1)
define void @spin() {
entry:
  br label %loop
loop:
  %seen = load atomic i32, ptr addrspace(1) null acquire, align 4
  %set = icmp ne i32 %seen, 0
  br i1 %set, label %end, label %latch
latch:
  br label %loop
end:
  ret void
}

; One that only polls can get on alone, and yields more seldom.
; CHECK-LABEL: @queue(
; CHECK: call void @anywarp.yield(i32 {{[2-9]|[1-9][0-9]+}})
define internal void @queue() {
entry:
  br label %loop
loop:
  %item = atomicrmw add ptr addrspace(1) null, i32 1 monotonic
  %empty = icmp uge i32 %item, 100
  br i1 %empty, label %end, label %loop
end:
  ret void
}

; A loop that sleeps is waiting, whatever ends it.
; CHECK-LABEL: @sleep(
; CHECK: call void @anywarp.yield
define internal void @sleep(i1 %done) {
entry:
  br label %loop
loop:
  call void @anywarp.sleep()
  br i1 %done, label %end, label %loop
end:
  ret void
}

; The end of this one does not depend on its atomic operation.
; CHECK-LABEL: @histogram(
define internal void @histogram(i1 %done) {
entry:
  br label %loop
loop:
  %old = atomicrmw add ptr addrspace(1) null, i32 1 monotonic
  br i1 %done, label %end, label %loop
end:
  ret void
}
