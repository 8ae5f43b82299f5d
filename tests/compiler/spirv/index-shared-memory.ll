; RUN: %run index-shared-memory "%s" | FileCheck "%s"

define void @kernel(i32 %offset) {
  ; A pointer becomes an index in the array of the accessed type.
  ; CHECK: load i8, ptr addrspace(8) inttoptr (i32 24 to
  ; CHECK: load i32, ptr addrspace(8) inttoptr (i32 6 to
  ; CHECK: atomicrmw add ptr addrspace(8) inttoptr (i32 3 to
  load i8, ptr addrspace(3) inttoptr (i32 24 to ptr addrspace(3))
  load i32, ptr addrspace(3) inttoptr (i32 24 to ptr addrspace(3))
  atomicrmw add ptr addrspace(3) inttoptr (i32 24 to ptr addrspace(3)), i64 1 monotonic

  ; CHECK: [[INDEX:%.+]] = {{[al]shr.*}} i32 %offset, 1
  ; CHECK: [[ELEMENT:%.+]] = inttoptr i32 [[INDEX]] to ptr addrspace(8)
  ; CHECK: store i16 1, ptr addrspace(8) [[ELEMENT]]
  %slot = inttoptr i32 %offset to ptr addrspace(3)
  store i16 1, ptr addrspace(3) %slot

  ; A buffer keeps its addresses.
  ; CHECK: load i32, ptr addrspace(7) inttoptr (i64 24 to
  load i32, ptr addrspace(7) inttoptr (i64 24 to ptr addrspace(7))
  ret void
}
