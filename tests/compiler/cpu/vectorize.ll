; RUN: split-file "%s" "%t"
; RUN: %run vectorize "%t/contiguous.ll" | FileCheck "%t/contiguous.ll" \
; RUN:   --implicit-check-not=llvm.masked
; RUN: %run vectorize "%t/contiguous.ll" 40 | FileCheck "%t/contiguous.ll" --check-prefix=PARTIAL
; RUN: env ANYWARP_DISABLE=windows,quads %run vectorize "%t/contiguous.ll" \
; RUN:   | FileCheck "%t/contiguous.ll" --check-prefix=OFF --implicit-check-not="load <32 x float>"
; RUN: %run vectorize "%t/indirect.ll" | FileCheck "%t/indirect.ll"
; RUN: %run vectorize "%t/wrapping.ll" | FileCheck "%t/wrapping.ll"
; RUN: %run specialize-layout,vectorize "%t/rows.ll" 16,16 | FileCheck "%t/rows.ll"
; RUN: %run vectorize "%t/fields.ll" | FileCheck "%t/fields.ll" --implicit-check-not=llvm.masked
; RUN: env ANYWARP_DISABLE=merge-accesses %run vectorize "%t/fields.ll" \
; RUN:   | FileCheck "%t/fields.ll" --check-prefix=OFF
; RUN: %run vectorize "%t/uniform.ll" | FileCheck "%t/uniform.ll" --implicit-check-not="x i1>"
; RUN: %run vectorize "%t/divergent.ll" | FileCheck "%t/divergent.ll"
; RUN: %run vectorize "%t/loop.ll" | FileCheck "%t/loop.ll"
; RUN: %run vectorize "%t/atomics.ll" | FileCheck "%t/atomics.ll" --implicit-check-not=vector.reduce
; RUN: env ANYWARP_DISABLE=combine-atomics %run vectorize "%t/atomics.ll" \
; RUN:   | FileCheck "%t/atomics.ll" --check-prefix=OFF --implicit-check-not=vector.reduce \
; RUN:     --implicit-check-not=cmpxchg

;--- contiguous.ll
; Neighbouring elements are one vector, and what all lanes share is computed once.
; CHECK: load <32 x float>
; CHECK: [[FACTOR:%.+]] = load float
; CHECK: fmul float [[FACTOR]], 3.0
; CHECK: fadd <32 x float>
; CHECK: store <32 x float>

; The second warp of a block of 40 has eight lanes, and must not touch the others' elements.
; PARTIAL: call <32 x float> @llvm.masked.load
; PARTIAL: call void @llvm.masked.store

; OFF: call <32 x float> @llvm.masked.gather
define void @kernel() {
  %array = load i64, ptr addrspace(3) null
  %lane = call i32 @anywarp.lane()
  %index = zext i32 %lane to i64
  %bytes = shl i64 %index, 2
  %address = add i64 %array, %bytes
  %element = inttoptr i64 %address to ptr addrspace(1)
  %first = inttoptr i64 %array to ptr addrspace(1)
  %own = load float, ptr addrspace(1) %element
  %factor = load float, ptr addrspace(1) %first
  %scaled = fmul float %factor, 3.0
  %sum = fadd float %own, %scaled
  store float %sum, ptr addrspace(1) %element
  ret void
}

;--- indirect.ll
; An address that comes from data has no shape.
; CHECK-NOT: load <32 x float>
; CHECK: call <32 x float> @llvm.masked.gather
define void @kernel() {
  %lane = call i32 @anywarp.lane()
  %bytes = shl i32 %lane, 3
  %slot = inttoptr i32 %bytes to ptr addrspace(3)
  %address = load i64, ptr addrspace(3) %slot
  %element = inttoptr i64 %address to ptr addrspace(1)
  %value = load float, ptr addrspace(1) %element
  store float %value, ptr addrspace(3) %slot
  ret void
}

;--- wrapping.ll
; An index that may wrap round is a vector only behind a test, with another way for when it does.
; CHECK: br i1
; CHECK-DAG: load <32 x float>
; CHECK-DAG: {{load float|@llvm.masked.gather}}
define void @kernel() {
  %start = load i32, ptr addrspace(3) null
  %lane = call i32 @anywarp.lane()
  %narrow = add i32 %start, %lane
  %index = sext i32 %narrow to i64
  %address = shl i64 %index, 2
  %element = inttoptr i64 %address to ptr addrspace(1)
  %value = load float, ptr addrspace(1) %element
  store float %value, ptr addrspace(3) null
  ret void
}

;--- rows.ll
; A warp of a 16x16 block reads a vector from each of two rows.
; CHECK-COUNT-2: load <16 x float>
; CHECK-NOT: gather
define void @kernel() {
  %pitch = load i32, ptr addrspace(3) null
  %x = call i32 @anywarp.thread.index(i32 0)
  %y = call i32 @anywarp.thread.index(i32 1)
  %row = mul i32 %y, %pitch
  %index = add i32 %row, %x
  %address = shl i32 %index, 2
  %element = inttoptr i32 %address to ptr addrspace(3)
  %value = load float, ptr addrspace(3) %element
  store float %value, ptr addrspace(3) null
  ret void
}

;--- fields.ll
; The two fields of a float2 are dense together. Apart, each store must skip the other's elements.
; CHECK: store <{{[0-9]+}} x {{float|i32}}>
; OFF-COUNT-2: call void @llvm.masked.store
define void @kernel() {
  %array = load i64, ptr addrspace(3) null
  %lane = call i32 @anywarp.lane()
  %value = sitofp i32 %lane to float
  %index = zext i32 %lane to i64
  %bytes = shl i64 %index, 3
  %x.address = add i64 %array, %bytes
  %y.address = add i64 %x.address, 4
  %x = inttoptr i64 %x.address to ptr addrspace(1)
  %y = inttoptr i64 %y.address to ptr addrspace(1)
  store float %value, ptr addrspace(1) %x
  store float 1.0, ptr addrspace(1) %y
  ret void
}

;--- uniform.ll
; A uniform branch stays a branch, with no mask, and its phi stays a scalar.
; CHECK: icmp eq i32 {{%.+}}, 3
; CHECK: br i1
; CHECK: store <32 x i32>
; CHECK: phi i32
define void @kernel() {
entry:
  %block = call i32 @anywarp.block.index(i32 0)
  %lane = call i32 @anywarp.lane()
  %bytes = shl i32 %lane, 2
  %slot = inttoptr i32 %bytes to ptr addrspace(3)
  %third = icmp eq i32 %block, 3
  br i1 %third, label %all, label %end
all:
  store i32 %lane, ptr addrspace(3) %slot
  br label %end
end:
  %chosen = phi i32 [ 5, %all ], [ 7, %entry ]
  store i32 %chosen, ptr addrspace(3) %slot
  ret void
}

;--- divergent.ll
; A divergent branch becomes a mask, its phi a select, and after the join all lanes are back.
; CHECK: fcmp olt <32 x float>
; CHECK: call void @llvm.masked.store.v32f32{{.*}}(<32 x float> splat (float 1.0{{.*}}, <32 x i1> %
; CHECK: select <32 x i1> %{{.*}} splat (i32 {{5|7}})
; CHECK: store <32 x i32>
define void @kernel() {
entry:
  %array = load i64, ptr addrspace(3) null
  %lane = call i32 @anywarp.lane()
  %index = zext i32 %lane to i64
  %bytes = shl i64 %index, 2
  %address = add i64 %array, %bytes
  %element = inttoptr i64 %address to ptr addrspace(1)
  %value = load float, ptr addrspace(1) %element
  %negative = fcmp olt float %value, 0.0
  br i1 %negative, label %some, label %others
some:
  store float 1.0, ptr addrspace(1) %element
  br label %end
others:
  br label %end
end:
  %chosen = phi i32 [ 5, %some ], [ 7, %others ]
  store i32 %chosen, ptr addrspace(1) %element
  ret void
}

;--- loop.ll
; A loop that lanes leave one by one carries a mask. Its counter is a scalar inside, but each lane
; keeps the value that it left with.
; CHECK-DAG: phi <32 x i1>
; CHECK-DAG: [[STEP:%.+]] = phi i32
; CHECK: add i32 [[STEP]], 1
; CHECK: select <32 x i1> {{%.+}}, <32 x i32>
; CHECK: store <32 x i32>
define void @kernel() {
entry:
  %lane = call i32 @anywarp.lane()
  %bytes = shl i32 %lane, 2
  %slot = inttoptr i32 %bytes to ptr addrspace(3)
  %bound = load i32, ptr addrspace(3) %slot
  br label %loop
loop:
  %step = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %step, 1
  %again = icmp ult i32 %next, %bound
  br i1 %again, label %loop, label %end
end:
  %steps = phi i32 [ %next, %loop ]
  store i32 %steps, ptr addrspace(3) %slot
  ret void
}

;--- atomics.ll
define void @kernel() {
  %counter = call ptr addrspace(1) @anywarp.variable(i32 0)
  %lane = call i32 @anywarp.lane()

  ; The warp's additions to one address become one.
  ; CHECK: [[SUM:%.+]] = call i32 @llvm.vector.reduce.add
  ; CHECK: atomicrmw add ptr {{%.+}}, i32 [[SUM]]
  ; OFF: atomicrmw add ptr %
  %unused = atomicrmw add ptr addrspace(1) %counter, i32 %lane monotonic

  ; Where each lane needs its own result, they take turns on a copy, which is published once.
  ; CHECK: cmpxchg
  ; OFF: atomicrmw umax
  %old = atomicrmw umax ptr addrspace(1) %counter, i32 %lane monotonic

  ; Different addresses cannot be combined.
  ; CHECK: atomicrmw or
  %address = zext i32 %old to i64
  %bin = inttoptr i64 %address to ptr addrspace(1)
  %apart = atomicrmw or ptr addrspace(1) %bin, i32 %lane monotonic
  ret void
}
; CHECK: declare {{.*}} @llvm.vector.reduce.add
