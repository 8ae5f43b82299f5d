; RUN: %run plain-accesses "%s" | FileCheck "%s" --implicit-check-not="call {{.*}}@llvm.masked"

; A store is plain if its mask turns out full.
; CHECK-LABEL: @variable_store(
; CHECK: [[FULL:%.+]] = icmp eq i4 {{%.+}}, -1
; CHECK: br i1 [[FULL]], label %[[PLAIN:[^,]+]],
; CHECK: {{^}}[[PLAIN]]:
; CHECK-NEXT: store <4 x i32> %values, ptr %data
; CHECK: call void @llvm.masked.store{{.*}} %mask)
define void @variable_store(ptr %data, <4 x i32> %values, <4 x i1> %mask) {
  call void @llvm.masked.store(<4 x i32> %values, ptr %data, <4 x i1> %mask)
  ret void
}

; Under a constant mask it is a store for each run, and the gap is not written.
; CHECK-LABEL: @constant_store(
; CHECK: store <2 x i32>
; CHECK: [[LAST:%.+]] = getelementptr i32, ptr %data, i{{32|64}} 3
; CHECK: store {{<1 x i32>|i32}} {{.*}}, ptr [[LAST]]
; CHECK-NOT: store
define internal void @constant_store(ptr %data, <4 x i32> %values) {
  call void @llvm.masked.store(<4 x i32> %values, ptr %data, <4 x i1> <i1 1, i1 1, i1 0, i1 1>)
  ret void
}

; A load reads the gap, but nothing before its first element or after its last.
; CHECK-LABEL: @constant_load(
; CHECK: [[FIRST:%.+]] = getelementptr i8, ptr %data, i{{32|64}} 1
; CHECK: load <3 x i8>, ptr [[FIRST]]
define internal <6 x i8> @constant_load(ptr %data) {
  %values = call <6 x i8> @llvm.masked.load(
      ptr %data, <6 x i1> <i1 0, i1 1, i1 0, i1 1, i1 0, i1 0>, <6 x i8> poison)
  ret <6 x i8> %values
}

; With an unknown mask, no element is known to be readable.
; CHECK-LABEL: @variable_load(
; CHECK: call <4 x i32> @llvm.masked.load
define internal <4 x i32> @variable_load(ptr %data, <4 x i1> %mask) {
  %values = call <4 x i32> @llvm.masked.load(ptr %data, <4 x i1> %mask, <4 x i32> poison)
  ret <4 x i32> %values
}

; A store that may write back what it skips is a blend.
; CHECK-LABEL: @writing_back(
; CHECK: [[OLD:%.+]] = load {{.*}}<4 x i32>, ptr %data
; CHECK: [[NEW:%.+]] = select <4 x i1> %mask, <4 x i32> %values, <4 x i32> [[OLD]]
; CHECK: store <4 x i32> [[NEW]], ptr %data
define internal void @writing_back(ptr %data, <4 x i32> %values, <4 x i1> %mask) {
  call void @llvm.masked.store(<4 x i32> %values, ptr %data, <4 x i1> %mask),
      !anywarp.writes.back !{}
  ret void
}
