; RUN: %run lockstep "%s" | FileCheck "%s" --implicit-check-not="call i32 @anywarp."

define void @kernel() {
  ; Other blocks may write it, so all lanes take both words from the first one that reads there.
  ; CHECK: [[MEMBERS:%.+]] = call i32 @anywarp.active
  ; CHECK-NEXT: %global = load
  ; CHECK: [[READERS:%.+]] = call i32 @anywarp.match{{.*}}(i32 [[MEMBERS]], i64 0)
  ; CHECK-NEXT: [[FIRST:%.+]] = call i32 @llvm.cttz.i32(i32 [[READERS]]
  ; CHECK-COUNT-2: call i32 @anywarp.shuffle(i32 [[MEMBERS]], i32 %{{.+}}, i32 [[FIRST]])
  ; CHECK: [[SHARED:%.+]] = bitcast i64 %{{.+}} to double
  ; CHECK-NEXT: call i32 @anywarp.active
  ; CHECK-NEXT: store double [[SHARED]]
  %global = load double, ptr addrspace(1) null
  store double %global, ptr addrspace(3) null

  ; CHECK-NEXT: call i32 @anywarp.active
  ; CHECK-NEXT: %shared = load
  ; CHECK-NEXT: call i32 @anywarp.active
  ; CHECK-NEXT: atomicrmw
  %shared = load i32, ptr addrspace(3) null
  atomicrmw add ptr null, i32 %shared monotonic

  ; No other lane can change these.
  %constant = load i32, ptr addrspace(4) null
  store i32 %constant, ptr addrspace(5) null
  ret void
}
