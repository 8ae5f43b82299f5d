; RUN: %run lower-synchronizations-gfx90a "%s" | FileCheck "%s" \
; RUN:   --implicit-check-not="call {{.*}}@anywarp."

define void @kernel() {
  %word = load i32, ptr addrspace(1) null

  ; CHECK: fence syncscope("workgroup") release
  ; CHECK-NEXT: @llvm.amdgcn.s.barrier()
  ; CHECK-NEXT: fence syncscope("workgroup") acquire
  call void @anywarp.barrier(i32 0, i32 0, i1 true)

  ; A lane reads within its own half of the wave.
  ; CHECK: [[HALF:%.+]] = and i32 {{%.+}}, 32
  ; CHECK: or i32 %word, [[HALF]]
  ; CHECK: @llvm.amdgcn.ds.bpermute
  %read = call i32 @anywarp.shuffle(i32 -1, i32 %word, i32 %word)

  ; And takes that half of a ballot.
  ; CHECK: @llvm.amdgcn.ballot.i64(i1 %odd)
  ; CHECK: select
  %odd = trunc i32 %read to i1
  %votes = call i32 @anywarp.ballot(i32 -1, i1 %odd)
  store i32 %votes, ptr addrspace(1) null
  ret void
}
