; RUN: %run flatten-addresses,validate-addresses "%s" | FileCheck "%s"

; CHECK-LABEL: @step(
; CHECK: [[BYTES:%.+]] = {{mul i64 %index, 4|shl i64 %index, 2}}
; CHECK: [[ADDRESS:%.+]] = add i64 %array, [[BYTES]]
; CHECK: inttoptr i64 [[ADDRESS]] to ptr addrspace(1)
define ptr addrspace(1) @step(i64 %array, i64 %index) {
  %start = inttoptr i64 %array to ptr addrspace(1)
  %element = getelementptr float, ptr addrspace(1) %start, i64 %index
  ret ptr addrspace(1) %element
}

; A global address is the host's own.
; CHECK-LABEL: @global(
; CHECK: inttoptr i64 %address to ptr{{$}}
define internal ptr @global(i64 %address) {
  %global = inttoptr i64 %address to ptr addrspace(1)
  %generic = addrspacecast ptr addrspace(1) %global to ptr
  ret ptr %generic
}

; A shared one is an offset from the block's memory, even if it is a constant.
; CHECK-LABEL: @to_generic(
; CHECK: [[BASE:%.+]] = call i64 @anywarp.device.value(i32 [[SHARED:[0-9]+]])
; CHECK: add i64 [[BASE]],
define internal ptr @to_generic() {
  ret ptr addrspacecast (ptr addrspace(3) inttoptr (i32 16 to ptr addrspace(3)) to ptr)
}

; CHECK-LABEL: @to_shared(
; CHECK: [[BASE:%.+]] = call i64 @anywarp.device.value(i32 [[SHARED]])
; CHECK: sub i64 {{%.+}}, [[BASE]]
define internal ptr addrspace(3) @to_shared(ptr %generic) {
  %shared = addrspacecast ptr %generic to ptr addrspace(3)
  ret ptr addrspace(3) %shared
}

; CHECK-LABEL: @is_shared(
; CHECK: [[BASE:%.+]] = call i64 @anywarp.device.value(i32 [[SHARED]])
; CHECK: [[OFFSET:%.+]] = sub i64 {{%.+}}, [[BASE]]
; CHECK: icmp ult i64 [[OFFSET]],
define internal i1 @is_shared(ptr %generic) {
  %shared = call i1 @anywarp.is.shared(ptr %generic)
  ret i1 %shared
}
