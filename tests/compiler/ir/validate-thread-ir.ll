; RUN: split-file "%s" "%t"
; RUN: %run validate-thread-ir "%t/good.ll" | FileCheck "%t/good.ll"
; RUN: not %run validate-thread-ir "%t/vector.ll" 2>&1 | FileCheck "%t/vector.ll"
; RUN: not %run validate-thread-ir "%t/bfloat.ll" 2>&1 | FileCheck "%t/bfloat.ll"
; RUN: not %run validate-thread-ir "%t/frem.ll" 2>&1 | FileCheck "%t/frem.ll"
; RUN: not %run validate-thread-ir "%t/memcpy.ll" 2>&1 | FileCheck "%t/memcpy.ll"
; RUN: not %run validate-thread-ir "%t/alloca.ll" 2>&1 | FileCheck "%t/alloca.ll"
; RUN: not %run validate-thread-ir "%t/global.ll" 2>&1 | FileCheck "%t/global.ll"
; RUN: not %run validate-thread-ir "%t/indirect.ll" 2>&1 | FileCheck "%t/indirect.ll"
; RUN: not %run validate-thread-ir "%t/unknown.ll" 2>&1 | FileCheck "%t/unknown.ll"
; RUN: not %run validate-thread-ir "%t/misspelt.ll" 2>&1 | FileCheck "%t/misspelt.ll"
; RUN: not %run validate-thread-ir "%t/signature.ll" 2>&1 | FileCheck "%t/signature.ll"
; RUN: not %run validate-thread-ir "%t/registers.ll" 2>&1 | FileCheck "%t/registers.ll"
; RUN: not %run validate-thread-ir "%t/constant.ll" 2>&1 | FileCheck "%t/constant.ll"
; RUN: not %run validate-thread-ir "%t/half.ll" 2>&1 | FileCheck "%t/half.ll"
; RUN: not %run validate-thread-ir "%t/vector-operand.ll" 2>&1 | FileCheck "%t/vector-operand.ll"
; RUN: not %run validate-thread-ir "%t/global-in-constant.ll" 2>&1 | FileCheck "%t/global-in-constant.ll"

;--- good.ll
; Structs of scalars, and calls to definitions, operations, intrinsics and matrix products.
; CHECK: define {{.*}}@kernel(
define void @kernel() {
  %local = alloca [4 x i32], addrspace(5)
  %x = call i32 @anywarp.thread.index(i32 0)
  %swap = cmpxchg ptr addrspace(1) null, i32 0, i32 %x monotonic monotonic
  %root = call float @anywarp.op.sqrt.approx.f32(float 2.0)
  %size = call float @llvm.fabs.f32(float %root)
  %d = call { i32, i32 } @anywarp.matrix.m8n8k16.s32.s8.s8.s32(i32 %x, i32 %x, i32 0, i32 0)
  call void @callee()
  ret void
}

define internal void @callee() {
  ret void
}

;--- vector.ll
; CHECK: '%pair = load <2 x float>, {{.*}}' in kernel breaks
; CHECK-SAME: every value is a scalar
define void @kernel() {
  %pair = load <2 x float>, ptr addrspace(1) null
  ret void
}

;--- bfloat.ll
; CHECK: '%brain = fptrunc {{.*}}' in kernel breaks
; CHECK-SAME: every value is a scalar
define void @kernel() {
  %brain = fptrunc float 1.0 to bfloat
  ret void
}

;--- frem.ll
; CHECK: '%rest = frem {{.*}}' in callee breaks
; CHECK-SAME: nothing needs a library call
define void @kernel() {
  call void @callee()
  ret void
}

; The rules hold in every function.
define internal void @callee() {
  %rest = frem float 5.0, 3.0
  ret void
}

;--- memcpy.ll
; CHECK: 'call void @llvm.memcpy{{.*}}' in kernel breaks
; CHECK-SAME: nothing needs a library call
define void @kernel() {
  call void @llvm.memcpy.p1.p3.i64(ptr addrspace(1) null, ptr addrspace(3) null, i64 64, i1 false)
  ret void
}

;--- alloca.ll
; CHECK: '%late = alloca {{.*}}' in kernel breaks
; CHECK-SAME: locals are allocated in the entry block
define void @kernel() {
  br label %later
later:
  %late = alloca i32, addrspace(5)
  ret void
}

;--- global.ll
; CHECK: 'store i32 1, ptr addrspace(1) @flag{{.*}}' in kernel breaks
; CHECK-SAME: there are no global variables
@flag = addrspace(1) global i32 0
define void @kernel() {
  store i32 1, ptr addrspace(1) @flag
  ret void
}

;--- indirect.ll
; CHECK: 'call void %target()' in kernel breaks
; CHECK-SAME: calls are direct
define void @kernel() {
  %target = load ptr, ptr addrspace(1) null
  call void %target()
  ret void
}

;--- unknown.ll
; CHECK: '%y = call float @sinf({{.*}})' in kernel breaks
; CHECK-SAME: every callee is defined
define void @kernel() {
  %y = call float @sinf(float 1.0)
  ret void
}

;--- misspelt.ll
; CHECK: '%d = call {{.*}}.s32.fast({{.*}})' in kernel breaks
; CHECK-SAME: every callee is defined
define void @kernel() {
  %d = call { i32, i32 } @anywarp.matrix.m8n8k16.s32.s8.s8.s32.fast(i32 1, i32 2, i32 0, i32 0)
  ret void
}

;--- signature.ll
; CHECK: '%lane = call i64 @anywarp.lane()' in kernel breaks
; CHECK-SAME: has its own signature
define void @kernel() {
  %lane = call i64 @anywarp.lane()
  ret void
}

;--- registers.ll
; CHECK: '%d = call {{.*}}(i32 1, i32 2, i32 0)' in kernel breaks
; CHECK-SAME: has its own signature
define void @kernel() {
  %d = call { i32, i32 } @anywarp.matrix.m8n8k16.s32.s8.s8.s32(i32 1, i32 2, i32 0)
  ret void
}

;--- constant.ll
; CHECK: '%index = call i32 @anywarp.thread.index(i32 %axis)' in kernel breaks
; CHECK-SAME: constant operands are constants
define void @kernel() {
  %axis = call i32 @anywarp.lane()
  %index = call i32 @anywarp.thread.index(i32 %axis)
  ret void
}

;--- half.ll
; CHECK: '%half = fptrunc {{.*}}' in kernel breaks
; CHECK-SAME: nothing needs a library call
define void @kernel() {
  %half = fptrunc double 1.0 to half
  ret void
}

;--- vector-operand.ll
; CHECK: 'store <2 x i32> {{.*}}' in kernel breaks
; CHECK-SAME: every value is a scalar
define void @kernel() {
  store <2 x i32> zeroinitializer, ptr addrspace(1) null
  ret void
}

;--- global-in-constant.ll
; CHECK: 'store i64 ptrtoint {{.*}}' in kernel breaks
; CHECK-SAME: there are no global variables
@flag = addrspace(1) global i32 0
define void @kernel() {
  store i64 ptrtoint (ptr addrspace(1) @flag to i64), ptr addrspace(1) null
  ret void
}
