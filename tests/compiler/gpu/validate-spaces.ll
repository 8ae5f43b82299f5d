; RUN: split-file "%s" "%t"
; RUN: %run validate-spaces "%t/good.ll" | FileCheck "%t/good.ll"
; RUN: not %run validate-spaces "%t/generic.ll" 2>&1 | FileCheck "%t/generic.ll"
; RUN: not %run validate-spaces "%t/global.ll" 2>&1 | FileCheck "%t/global.ll"

;--- good.ll
; CHECK: define {{.*}}@kernel(
define void @kernel() {
  %buffer = load i32, ptr addrspace(7) null
  store i32 %buffer, ptr addrspace(3) null
  store i32 %buffer, ptr addrspace(10) null
  ret void
}

;--- generic.ll
; CHECK: '%value = load i32, ptr null{{.*}}' in kernel breaks
; CHECK-SAME: an access is to a buffer, to shared memory or to an array
define void @kernel() {
  %value = load i32, ptr null
  ret void
}

;--- global.ll
; CHECK: '%old = atomicrmw add ptr addrspace(1) {{.*}}' in kernel breaks
; CHECK-SAME: an access is to a buffer, to shared memory or to an array
define void @kernel() {
  %old = atomicrmw add ptr addrspace(1) null, i32 1 monotonic
  ret void
}
