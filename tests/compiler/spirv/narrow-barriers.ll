; RUN: split-file "%s" "%t"
; RUN: %run narrow-barriers "%t/straight.ll" | FileCheck "%t/straight.ll"
; RUN: %run narrow-barriers "%t/loop.ll" | FileCheck "%t/loop.ll"
; SPIR-V's instructions 224 and 225 are the control barrier and the memory barrier. The semantics
; 24904 make buffers and workgroup memory visible, and 24840 the latter alone. 68 and 66 release and
; acquire buffers.

;--- straight.ll
define void @kernel() {
  ; Read-only memory and the report are not the barrier's concern.
  ; CHECK-NOT: @spirv.225
  ; CHECK: @spirv.224{{.+}}, i32 24840)
  %constant = load i32, ptr addrspace(7) null, !invariant.load !{}
  %report = call i64 @gpu.launch.word.i64.i32(i32 16)
  %fault = inttoptr i64 %report to ptr addrspace(7)
  store i32 1, ptr addrspace(7) %fault
  call void @anywarp.barrier(i32 0, i32 0, i1 true)

  ; A load before it only has to stay ahead of a store after it.
  ; CHECK-NEXT: load i32
  ; CHECK: @spirv.225{{.+}}, i32 68)
  ; CHECK-NEXT: @spirv.224{{.+}}, i32 24840)
  ; CHECK-NEXT: @spirv.225{{.+}}, i32 66)
  %word = load i32, ptr addrspace(7) null
  call void @anywarp.barrier(i32 0, i32 0, i1 true)

  ; CHECK: @spirv.224{{.+}}, i32 24904)
  store i32 %word, ptr addrspace(7) null
  call void @anywarp.barrier(i32 0, i32 0, i1 true)

  ; Nothing comes after the last.
  ; CHECK-NOT: @spirv.225
  ; CHECK: @spirv.224{{.+}}, i32 24840)
  %again = load i32, ptr addrspace(7) null
  call void @anywarp.barrier(i32 0, i32 0, i1 true)
  ret void
}

;--- loop.ll
; A store comes before the barrier of the next round.
; CHECK: @spirv.224{{.+}}, i32 24904)
define void @kernel() {
entry:
  br label %again
again:
  call void @anywarp.barrier(i32 0, i32 0, i1 true)
  %word = load i32, ptr addrspace(7) null
  store i32 1, ptr addrspace(7) null
  %more = icmp eq i32 %word, 0
  br i1 %more, label %again, label %end
end:
  ret void
}
