; RUN: split-file "%s" "%t"
; RUN: %run speculate-shapes "%t/clamped.ll" | FileCheck "%t/clamped.ll"
; RUN: %run speculate-shapes,normalize-control-flow,vectorize "%t/clamped.ll" \
; RUN:   | FileCheck "%t/clamped.ll" --check-prefix=VECTOR
; RUN: %run speculate-shapes "%t/preheader.ll" | FileCheck "%t/preheader.ll"
; RUN: %run speculate-shapes "%t/alone.ll" | FileCheck "%t/alone.ll" --implicit-check-not="br i1"

;--- clamped.ll
; If any lane's index is not as guessed, the warp takes the original.
; CHECK: [[WRONG:%.+]] = icmp ne i32 %clamped,
; CHECK: [[ANY:%.+]] = call i1 @anywarp.any.lane(i1 [[WRONG]])
; CHECK: br i1 [[ANY]], label %[[ORIGINAL:[^,]+]], label
; CHECK: {{^}}[[ORIGINAL]]:
; CHECK-NEXT: %value = load float, ptr addrspace(3) %element
; VECTOR-DAG: call <32 x float> @llvm.masked.gather
; VECTOR-DAG: load <32 x float>
define void @kernel() {
  %last = call i32 @anywarp.grid.size(i32 0)
  %lane = call i32 @anywarp.lane()
  %clamped = call i32 @llvm.umin.i32(i32 %lane, i32 %last)
  %bytes = shl i32 %clamped, 2
  %element = inttoptr i32 %bytes to ptr addrspace(3)
  %value = load float, ptr addrspace(3) %element
  store float %value, ptr addrspace(1) null
  ret void
}

;--- preheader.ll
; Both a loop and a run in its preheader are copied, and each copy can be reached.
; CHECK: br i1 {{%[0-9]+}}, label {{%[0-9]+}}, label {{%[0-9]+}}
; CHECK: br i1 {{%.+}}, label %loop, label %loop.shaped
define void @kernel() {
entry:
  %last = call i32 @anywarp.grid.size(i32 0)
  %lane = call i32 @anywarp.lane()
  %clamped = call i32 @llvm.umin.i32(i32 %lane, i32 %last)
  %bytes = shl i32 %clamped, 2
  %element = inttoptr i32 %bytes to ptr addrspace(3)
  store float 0.0, ptr addrspace(3) %element
  br label %loop
loop:
  %round = phi i32 [ 0, %entry ], [ %next, %loop ]
  store i32 %round, ptr addrspace(3) %element
  %next = add i32 %round, 1
  %done = icmp eq i32 %next, %last
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

;--- alone.ll
define void @kernel() {
  ; This shape is proved.
  %lane = call i32 @anywarp.lane()
  %bytes = shl i32 %lane, 2
  %slot = inttoptr i32 %bytes to ptr addrspace(3)
  %data = load i32, ptr addrspace(3) %slot

  ; There is no guess for data.
  %scattered = inttoptr i32 %data to ptr addrspace(3)
  %gathered = load float, ptr addrspace(3) %scattered

  ; Lanes this far apart are a gather even if the guess holds.
  ; CHECK: %far = load
  %last = call i32 @anywarp.grid.size(i32 0)
  %clamped = call i32 @llvm.umin.i32(i32 %lane, i32 %last)
  %row = shl i32 %clamped, 10
  %column = inttoptr i32 %row to ptr addrspace(3)
  %far = load float, ptr addrspace(3) %column
  ret void
}
