; RUN: split-file "%s" "%t"
; RUN: %run check-barriers "%t/apart.ll" | FileCheck "%t/apart.ll"
; RUN: %run check-barriers "%t/safe.ll" | FileCheck "%t/safe.ll" --implicit-check-not=addrspace

;--- apart.ll
define void @kernel() {
entry:
  %warp = call i32 @anywarp.warp()
  %first = icmp eq i32 %warp, 0
  br i1 %first, label %some, label %end
some:
  ; The threads that pass a barrier without the others note it.
  ; CHECK: call void @anywarp.barrier(i32 1,
  ; CHECK: store i32 {{.*}}, ptr addrspace(9) [[WORD:.+]], align
  call void @anywarp.barrier(i32 1, i32 0, i1 true)
  br label %end
end:
  ; One that turns up later finds that it has missed one, and reports a fault.
  ; CHECK: load i32, ptr addrspace(9) [[WORD]], align
  ; CHECK: cmpxchg ptr addrspace(7)
  ; CHECK: call void @anywarp.barrier(i32 2,
  call void @anywarp.barrier(i32 2, i32 0, i1 true)
  ret void
}

;--- safe.ll
; CHECK: define {{.*}}@kernel(
define void @kernel() {
entry:
  %block = call i32 @anywarp.block.index(i32 0)
  %first.block = icmp eq i32 %block, 0
  br i1 %first.block, label %all, label %join
all:
  ; The whole block comes here, or none of it.
  call void @anywarp.barrier(i32 0, i32 0, i1 true)
  br label %join
join:
  %warp = call i32 @anywarp.warp()
  %first.warp = icmp eq i32 %warp, 0
  br i1 %first.warp, label %stay, label %end
stay:
  ; The others only exit.
  call void @anywarp.barrier(i32 0, i32 0, i1 true)
  br label %end
end:
  ret void
}
