; The device has no optional feature.
; RUN: split-file "%s" "%t"
; RUN: %run lower-atomics "%t/lowered.ll" | FileCheck "%t/lowered.ll" \
; RUN:   --implicit-check-not=atomicrmw --implicit-check-not=fence
; RUN: %run lower-atomics "%t/wide.ll" | FileCheck "%t/wide.ll"

;--- lowered.ll
define void @kernel(i32 %offset) {
  ; Every device has this one.
  ; CHECK: %native = atomicrmw add
  %native = atomicrmw add ptr addrspace(7) null, i32 1 monotonic

  ; A sum of floats is retried until it swaps, with the ordering that it had.
  ; CHECK: [[EXPECTED:%.+]] = phi i32
  ; CHECK: fadd float {{%.+}}, 1.0
  ; CHECK: cmpxchg ptr addrspace(7) {{.+}}, i32 [[EXPECTED]], i32 {{%.+}} acq_rel
  ; CHECK: br i1
  %real = atomicrmw fadd ptr addrspace(7) null, float 1.0 acq_rel

  ; Half a word is changed through the word that holds it, in the same scope.
  ; CHECK: and i32 %offset, -4
  ; CHECK: cmpxchg ptr addrspace(3) {{%.+}}, i32 {{.+}} syncscope("singlethread")
  %slot = inttoptr i32 %offset to ptr addrspace(3)
  %narrow = cmpxchg ptr addrspace(3) %slot, i16 0, i16 1 syncscope("singlethread") acquire acquire

  ; 225 is OpMemoryBarrier. Scope 1 is the device, and 2 the workgroup.
  ; CHECK: call void @spirv.225{{.*}}(i32 1,
  ; CHECK: call void @spirv.225{{.*}}(i32 2,
  fence acq_rel
  fence syncscope("singlethread") acq_rel
  ret void
}

;--- wide.ll
define void @kernel() {
  ; 64 bits are changed under a lock, which is given back in the round that took it.
  ; CHECK: atomicrmw xchg ptr addrspace(7) {{%.+}}, i32 1
  ; CHECK: [[OLD:%.+]] = load atomic volatile i64
  ; CHECK: [[NEW:%.+]] = add i64 [[OLD]], 1
  ; CHECK: store atomic volatile i64 [[NEW]]
  ; CHECK: atomicrmw xchg ptr addrspace(7) {{%.+}}, i32 0
  ; CHECK: br i1
  %old = atomicrmw add ptr addrspace(7) null, i64 1 monotonic

  ; A store beside it takes the lock too, or the sum could overwrite it.
  ; CHECK: atomicrmw xchg ptr addrspace(7) {{%.+}}, i32 1
  ; CHECK: store atomic volatile i64 5
  store atomic i64 5, ptr addrspace(7) null monotonic, align 8
  ret void
}
