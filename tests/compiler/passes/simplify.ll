; RUN: %run simplify "%s" | FileCheck "%s"

; Nothing between two loads can show another thread's store.
; CHECK-LABEL: @redundant(
; CHECK: %first = load
; CHECK-NOT: {{load|bitcast}}
; CHECK: fadd float %first, %first
define float @redundant(ptr addrspace(3) %pointer) {
  %first = load float, ptr addrspace(3) %pointer
  %second = load float, ptr addrspace(3) %pointer
  %bits = bitcast float %second to i32
  %real = bitcast i32 %bits to float
  %sum = fadd float %first, %real
  ret float %sum
}

; A barrier or a fence can.
; CHECK-LABEL: @synchronized(
; CHECK: load
; CHECK: call void @anywarp.barrier
; CHECK: load
; CHECK: fence
; CHECK: load
define internal float @synchronized(ptr addrspace(3) %pointer) {
  %first = load float, ptr addrspace(3) %pointer
  call void @anywarp.barrier(i32 0, i32 0, i1 true)
  %second = load float, ptr addrspace(3) %pointer
  fence acq_rel
  %third = load float, ptr addrspace(3) %pointer
  %sum = fadd float %first, %second
  %total = fadd float %sum, %third
  ret float %total
}

; Equal warp operations are not merged, as other lanes run each.
; CHECK-LABEL: @arms(
; CHECK: call i32 @anywarp.active.mask()
; CHECK: br i1
; CHECK-COUNT-2: call i32 @anywarp.active.mask()
define internal i32 @arms(i1 %which) {
entry:
  %all = call i32 @anywarp.active.mask()
  br i1 %which, label %left, label %right
left:
  %some = call i32 @anywarp.active.mask()
  br label %end
right:
  %others = call i32 @anywarp.active.mask()
  br label %end
end:
  %own = phi i32 [ %some, %left ], [ %others, %right ]
  %rest = xor i32 %all, %own
  ret i32 %rest
}
