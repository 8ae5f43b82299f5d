; RUN: split-file "%s" "%t"
; RUN: %run zip-barriers "%t/even.ll" | FileCheck "%t/even.ll" \
; RUN:   --implicit-check-not="call void @anywarp.barrier"
; RUN: %run zip-barriers "%t/uneven.ll" | FileCheck "%t/uneven.ll" --implicit-check-not=phi

;--- even.ll
; One barrier is left, and a value of one arm comes through it.
; CHECK-DAG: store i32 [[KEPT:%.+]], ptr
; CHECK-DAG: [[KEPT]] = phi i32 {{.*}}[ %value, %left ]
; CHECK-DAG: call void @anywarp.barrier
define void @kernel() {
  %warp = call i32 @anywarp.warp()
  %first = icmp eq i32 %warp, 0
  br i1 %first, label %left, label %right
left:
  %value = load i32, ptr addrspace(3) null
  call void @anywarp.barrier(i32 0, i32 0, i1 true)
  store i32 %value, ptr addrspace(1) null
  br label %end
right:
  call void @anywarp.barrier(i32 0, i32 0, i1 true)
  br label %end
end:
  ret void
}

;--- uneven.ll
; CHECK-COUNT-3: call void @anywarp.barrier
define void @kernel() {
  %warp = call i32 @anywarp.warp()
  %first = icmp eq i32 %warp, 0
  br i1 %first, label %left, label %right
left:
  call void @anywarp.barrier(i32 0, i32 0, i1 true)
  call void @anywarp.barrier(i32 0, i32 0, i1 true)
  br label %end
right:
  call void @anywarp.barrier(i32 0, i32 0, i1 true)
  br label %end
end:
  ret void
}
