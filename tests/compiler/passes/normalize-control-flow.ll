; The validator holds every function to the rules. validate-control-flow.ll tests those.
; RUN: %run normalize-control-flow,validate-control-flow "%s" | FileCheck "%s" \
; RUN:   --implicit-check-not=switch --implicit-check-not=unreachable

; In the kernel, an exit becomes the return.
; CHECK-LABEL: @kernel(
; CHECK-NOT: call void @anywarp.exit
; CHECK: ret void
; CHECK-NOT: call void @anywarp.exit
define void @kernel() {
entry:
  %lane = call i32 @anywarp.lane()
  switch i32 %lane, label %end [ i32 0, label %leave
                                 i32 7, label %early ]
leave:
  call void @anywarp.exit()
  unreachable
early:
  ret void
end:
  ret void
}

; Elsewhere a return would not end the thread.
; CHECK-LABEL: @callee(
; CHECK: call void @anywarp.exit()
define internal void @callee() {
  call void @anywarp.exit()
  unreachable
}

; A path that must not be taken traps.
; CHECK-LABEL: @impossible(
; CHECK: call void @anywarp.trap(
define internal void @impossible(i1 %wrong) {
entry:
  br i1 %wrong, label %never, label %end
never:
  unreachable
end:
  ret void
}

; A cycle with two entries gets one, and its value leaves through a phi.
; CHECK-LABEL: @irreducible(
; CHECK: end:
; CHECK-NEXT: [[LAST:%.+]] = phi i32
; CHECK-NEXT: ret i32 [[LAST]]
define internal i32 @irreducible(i1 %which) {
entry:
  br i1 %which, label %one, label %other
one:
  store i32 1, ptr addrspace(1) null
  br label %other
other:
  %value = load i32, ptr addrspace(3) null
  %again = icmp eq i32 %value, 0
  br i1 %again, label %one, label %end
end:
  ret i32 %value
}
