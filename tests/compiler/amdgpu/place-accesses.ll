; RUN: %run place-accesses "%s" | FileCheck "%s"

define void @kernel() {
  %parameters = call ptr addrspace(4) @anywarp.parameters()
  %address = load i64, ptr addrspace(4) %parameters
  %global = inttoptr i64 %address to ptr addrspace(1)

  ; Locals are one frame of private memory.
  ; CHECK: [[FRAME:%.+]] = alloca [4 x i32]
  ; CHECK: [[LOCAL:%.+]] = getelementptr i8, ptr addrspace(5) [[FRAME]]
  ; CHECK: store i32 1, ptr addrspace(5) [[LOCAL]]
  %local = alloca [16 x i8], addrspace(5)
  store i32 1, ptr addrspace(5) %local

  ; A sum of integers works across the bus.
  ; CHECK-NOT: br
  ; CHECK: atomicrmw add ptr addrspace(1) {{[^!]*$}}
  atomicrmw add ptr addrspace(1) %global, i32 1 monotonic

  ; One of floats does not, so the launch chooses.
  ; CHECK: br i1
  ; CHECK-DAG: atomicrmw fadd {{.*}} !amdgpu.no.remote.memory
  ; CHECK-DAG: atomicrmw fadd {{[^!]*$}}
  atomicrmw fadd ptr addrspace(1) %global, float 1.0 monotonic
  ret void
}
