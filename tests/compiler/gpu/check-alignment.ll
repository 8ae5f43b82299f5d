; RUN: split-file "%s" "%t"
; RUN: %run check-alignment "%t/data.ll" | FileCheck "%t/data.ll" --implicit-check-not=launch.case
; RUN: %run flatten-pointers,check-alignment "%t/parameter.ll" | FileCheck "%t/parameter.ll"
; RUN: %run check-alignment "%t/proved.ll" | FileCheck "%t/proved.ll" --implicit-check-not="br i1"

;--- data.ll
; A thread gathers the low bits of addresses that come from data, and looks once, as it ends.
; CHECK: and i32 {{%.+}}, 7
; CHECK-NOT: br i1
; CHECK: and i32 {{%.+}}, 1
; CHECK: store i16
; CHECK: br i1
; CHECK: cmpxchg ptr addrspace(7)
define void @kernel() {
  %first = load i64, ptr addrspace(3) null, align 8
  %wide = inttoptr i64 %first to ptr addrspace(1)
  %second = load i64, ptr addrspace(1) %wide, align 8
  %narrow = inttoptr i64 %second to ptr addrspace(1)
  store i16 1, ptr addrspace(1) %narrow, align 2
  ret void
}

;--- parameter.ll
; The host can see whether a parameter is aligned, so this check stands behind a launch's case.
; CHECK: call i32 @gpu.launch.case
; CHECK: store i32 1
; CHECK: cmpxchg ptr addrspace(7)
define void @kernel() {
  %parameters = call ptr addrspace(4) @anywarp.parameters()
  %address = load i64, ptr addrspace(4) %parameters, align 8
  %array = inttoptr i64 %address to ptr addrspace(1)
  %lane = call i32 @anywarp.lane()
  %element = getelementptr i32, ptr addrspace(1) %array, i32 %lane
  store i32 1, ptr addrspace(1) %element, align 4
  ret void
}

;--- proved.ll
; A scaled index is aligned, and a byte always is.
; CHECK: store i8
define void @kernel() {
  %lane = call i32 @anywarp.lane()
  %bytes = shl i32 %lane, 2
  %slot = inttoptr i32 %bytes to ptr addrspace(3)
  %data = load i32, ptr addrspace(3) %slot, align 4
  %anywhere = inttoptr i32 %data to ptr addrspace(3)
  store i8 1, ptr addrspace(3) %anywhere
  ret void
}
