; RUN: %run copy-full-loops "%s" | FileCheck "%s"

; The copy has no mask. It is entered and repeated only while all lanes are active.
; CHECK-LABEL: @masked(
; CHECK: [[BITS:%.+]] = bitcast <32 x i1> %start to i32
; CHECK: [[FULL:%.+]] = icmp eq i32 [[BITS]], -1
; CHECK: br i1 [[FULL]], label %[[COPY:[^,]+]], label %loop
; CHECK: @llvm.masked.load{{.*}}, <32 x i1> splat (i1 true),
; CHECK: [[STILL:%.+]] = icmp eq i32 {{%.+}}, -1
; CHECK: br i1 [[STILL]], label %[[COPY]], label %loop
; CHECK: @llvm.masked.load{{.*}}, <32 x i1> %mask,
define void @masked(ptr %data, <32 x i1> %start) {
entry:
  br label %loop
loop:
  %mask = phi <32 x i1> [ %start, %entry ], [ %stay, %loop ]
  %values = call <32 x i32> @llvm.masked.load(ptr %data, <32 x i1> %mask, <32 x i32> poison)
  %more = icmp ne <32 x i32> %values, zeroinitializer
  %stay = and <32 x i1> %mask, %more
  %bits = bitcast <32 x i1> %stay to i32
  %any = icmp ne i32 %bits, 0
  br i1 %any, label %loop, label %end
end:
  ret void
}

; A place where the warp resumes is not copied.
; CHECK-LABEL: @suspending(
; CHECK: call void @anywarp.suspend
; CHECK-NOT: call void @anywarp.suspend
define internal void @suspending(<32 x i1> %start, <32 x i1> %more, i1 %any) {
entry:
  br label %loop
loop:
  %mask = phi <32 x i1> [ %start, %entry ], [ %stay, %loop ]
  call void @anywarp.suspend(i32 0)
  %stay = and <32 x i1> %mask, %more
  br i1 %any, label %loop, label %end
end:
  ret void
}

; This loop has no mask.
; CHECK-LABEL: @uniform(
; CHECK: store
; CHECK-NOT: store <32 x i32>
define internal void @uniform(ptr %data, i1 %again) {
entry:
  br label %loop
loop:
  store <32 x i32> zeroinitializer, ptr %data
  br i1 %again, label %loop, label %end
end:
  ret void
}
