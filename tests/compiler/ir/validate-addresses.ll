; RUN: split-file "%s" "%t"
; RUN: %run validate-addresses "%t/good.ll" | FileCheck "%t/good.ll"
; RUN: not %run validate-addresses "%t/step.ll" 2>&1 | FileCheck "%t/step.ll"
; RUN: not %run validate-addresses "%t/cast.ll" 2>&1 | FileCheck "%t/cast.ll"
; RUN: not %run validate-addresses "%t/space.ll" 2>&1 | FileCheck "%t/space.ll"
; RUN: not %run validate-addresses "%t/constant-cast.ll" 2>&1 | FileCheck "%t/constant-cast.ll"

;--- good.ll
; CHECK: define {{.*}}@kernel(
define void @kernel() {
  %array = call ptr addrspace(1) @anywarp.variable(i32 0)
  %start = ptrtoint ptr addrspace(1) %array to i64
  %address = add i64 %start, 4
  %pointer = inttoptr i64 %address to ptr addrspace(1)
  store i32 1, ptr addrspace(1) %pointer
  ret void
}

;--- step.ll
; CHECK: '%next = getelementptr {{.*}}' in kernel breaks
; CHECK-SAME: no pointer is computed from another
define void @kernel() {
  %next = getelementptr i32, ptr addrspace(1) null, i64 1
  ret void
}

;--- cast.ll
; CHECK: '%generic = addrspacecast {{.*}}' in kernel breaks
; CHECK-SAME: no pointer is computed from another
define void @kernel() {
  %generic = addrspacecast ptr addrspace(3) null to ptr
  ret void
}

;--- space.ll
; CHECK: '%shared = call i1 @anywarp.is.shared(ptr null)' in kernel breaks
; CHECK-SAME: no intrinsic asks for a pointer's space
define void @kernel() {
  %shared = call i1 @anywarp.is.shared(ptr null)
  ret void
}

;--- constant-cast.ll
; CHECK: 'store i32 1, ptr addrspacecast {{.*}}' in kernel breaks
; CHECK-SAME: no pointer is computed from another
define void @kernel() {
  store i32 1, ptr addrspacecast (ptr addrspace(3) inttoptr (i32 8 to ptr addrspace(3)) to ptr)
  ret void
}
