; The numbers are those of ClusterProperty and kClusterBarrier, in protocol/cluster.h.
; RUN: %run lower-clusters "%s" | FileCheck "%s" --implicit-check-not="call {{.*}}@anywarp.cluster"

define void @kernel() {
  ; A cluster is one block, whose memory starts at 0.
  ; CHECK: store i32 1, ptr addrspace(1) null
  ; CHECK: store i32 0, ptr addrspace(1) null
  %width = call i32 @anywarp.cluster(i32 0)
  store i32 %width, ptr addrspace(1) null
  %start = call i32 @anywarp.cluster(i32 5)
  store i32 %start, ptr addrspace(1) null

  ; Its barrier is the block's, at the wait. The block's own stay as they are.
  ; CHECK-NEXT: call void @anywarp.barrier(i32 0, i32 0, i1 true)
  ; CHECK-NEXT: call void @anywarp.barrier.arrive(i32 1, i32 64, i1 true)
  ; CHECK-NEXT: ret void
  call void @anywarp.barrier.arrive(i32 16, i32 0, i1 false)
  call void @anywarp.barrier(i32 16, i32 0, i1 true)
  call void @anywarp.barrier.arrive(i32 1, i32 64, i1 true)
  ret void
}
