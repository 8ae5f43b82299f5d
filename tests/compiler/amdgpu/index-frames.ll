; RUN: %run index-frames "%s" | FileCheck "%s"

define void @kernel() {
  %small = alloca [8 x i32], addrspace(5)
  %large = alloca [17 x i32], addrspace(5)
  %offset = load i32, ptr addrspace(1) null

  ; CHECK: [[SUM:%.+]] = add {{.*}} %offset{{.*}}, 8
  ; CHECK-NEXT: [[INDEX:%.+]] = lshr {{.*}} [[SUM]], 2
  ; CHECK-NEXT: [[WORD:%.+]] = getelementptr i32, ptr addrspace(5) %small, {{.*}} [[INDEX]]
  ; CHECK-NEXT: store float 1.0{{.*}} [[WORD]]
  %varying = getelementptr i8, ptr addrspace(5) %small, i32 %offset
  %word = getelementptr i8, ptr addrspace(5) %varying, i32 8
  store float 1.0, ptr addrspace(5) %word, align 4

  ; CHECK: store i16 2, ptr addrspace(5) %varying
  store i16 2, ptr addrspace(5) %varying, align 2

  ; CHECK: store i32 3, ptr addrspace(5) %far
  %far = getelementptr i8, ptr addrspace(5) %large, i32 %offset
  store i32 3, ptr addrspace(5) %far, align 4
  ret void
}
