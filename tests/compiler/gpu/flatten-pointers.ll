; RUN: %run flatten-pointers,validate-addresses "%s" | FileCheck "%s" --implicit-check-not=alloca \
; RUN:   --implicit-check-not="call {{.*}}@anywarp.{{parameters|variable}}"

define void @kernel() {
  ; Locals lie one after the other in an array that starts at kFirstLocalAddress.
  ; CHECK: i64 [[#%d,FIRST:0x10000000]] to ptr addrspace(5)
  ; CHECK: i64 [[#FIRST + 16]] to ptr addrspace(5)
  %one = alloca [16 x i8], addrspace(5)
  %other = alloca i32, addrspace(5)
  store i32 1, ptr addrspace(5) %one
  store i32 2, ptr addrspace(5) %other

  ; A parameter is a word of the launch's record.
  ; CHECK-NOT: load
  ; CHECK: call i32 @gpu.launch.word
  ; CHECK-NOT: load
  ; CHECK: store i32 {{%.+}}, ptr addrspace(3) null
  %parameters = call ptr addrspace(4) @anywarp.parameters()
  %second = getelementptr i8, ptr addrspace(4) %parameters, i64 4
  %count = load i32, ptr addrspace(4) %second
  store i32 %count, ptr addrspace(3) null

  ; One that is indexed at run time must be read from memory.
  ; CHECK: %indexed = load i32, ptr addrspace(4)
  %element = getelementptr i32, ptr addrspace(4) %parameters, i32 %count
  %indexed = load i32, ptr addrspace(4) %element

  ; A variable's address is a word of the record too.
  ; CHECK: [[ADDRESS:%.+]] = call i64 @gpu.launch.word
  ; CHECK: [[VARIABLE:%.+]] = inttoptr i64 [[ADDRESS]] to ptr addrspace(1)
  ; CHECK: store i32 3, ptr addrspace(1) [[VARIABLE]]
  %variable = call ptr addrspace(1) @anywarp.variable(i32 0)
  store i32 3, ptr addrspace(1) %variable

  ; The upper half of a generic address tells its space: this is that of gpu::kSharedBase.
  ; CHECK: add i64 {{%.+}}, [[#%d,0x4000000100000000]]
  ; CHECK: lshr i64 {{%.+}}, 32
  ; CHECK: icmp eq i32 {{%.+}}, [[#%d,0x40000001]]
  %shared = inttoptr i32 %indexed to ptr addrspace(3)
  %generic = addrspacecast ptr addrspace(3) %shared to ptr
  %is.shared = call i1 @anywarp.is.shared(ptr %generic)
  ret void
}
