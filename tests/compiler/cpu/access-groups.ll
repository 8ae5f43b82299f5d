; RUN: %run print-access-groups "%s" | FileCheck "%s" --match-full-lines

define void @kernel() {
entry:
  %lane = call i32 @anywarp.lane()
  %record = shl i32 %lane, 4
  %plus2 = add i32 %record, 2
  %plus4 = add i32 %record, 4
  %plus8 = add i32 %plus4, 4
  %plus16 = add i32 %record, 16
  %x = inttoptr i32 %record to ptr addrspace(3)
  %straddling = inttoptr i32 %plus2 to ptr addrspace(3)
  %y = inttoptr i32 %plus4 to ptr addrspace(3)
  %z = inttoptr i32 %plus8 to ptr addrspace(3)
  %neighbour = inttoptr i32 %plus16 to ptr addrspace(3)

  ; The fields of a lane's record are one group, in any order.
  ; CHECK: loads at %record plus 4 0 8
  ; CHECK-NEXT: stores at %record plus 0 4
  load float, ptr addrspace(3) %y
  load float, ptr addrspace(3) %x
  load float, ptr addrspace(3) %z
  store float 1.0, ptr addrspace(3) %x
  store float 2.0, ptr addrspace(3) %y
  br label %past.store

past.store:
  ; A load does not move up past a store that it could see.
  ; CHECK-NEXT: loads at %record plus 0
  ; CHECK-NEXT: stores at %record plus 4
  ; CHECK-NEXT: loads at %record plus 4
  load float, ptr addrspace(3) %x
  store float 1.0, ptr addrspace(3) %y
  load float, ptr addrspace(3) %y
  br label %past.load

past.load:
  ; Nor does a store move down past a load that could see it.
  ; CHECK-NEXT: stores at %record plus 0
  ; CHECK-NEXT: loads at %record plus 0
  ; CHECK-NEXT: stores at %record plus 4
  store float 1.0, ptr addrspace(3) %x
  load float, ptr addrspace(3) %x
  store float 2.0, ptr addrspace(3) %y
  br label %synchronized

synchronized:
  ; After a synchronization, other lanes' stores show.
  ; CHECK-NEXT: loads at %record plus 0
  ; CHECK-NEXT: loads at %record plus 4
  load float, ptr addrspace(3) %x
  call void @anywarp.warp.sync(i32 -1)
  load float, ptr addrspace(3) %y
  br label %atomic

atomic:
  ; Accesses that may race keep their order.
  ; CHECK-NEXT: stores at %record plus 0
  ; CHECK-NEXT: stores at %record plus 4
  ; CHECK-NEXT: stores at %record plus 8
  store i32 1, ptr addrspace(3) %x
  store atomic i32 2, ptr addrspace(3) %y monotonic, align 4
  store i32 3, ptr addrspace(3) %z
  br label %overlapping

overlapping:
  ; So do stores that overlap, in part or whole.
  ; CHECK-NEXT: stores at %record plus 2
  ; CHECK-NEXT: stores at %record plus 0
  ; CHECK-NEXT: stores at %record plus 0
  store i32 1, ptr addrspace(3) %straddling, align 2
  store i32 2, ptr addrspace(3) %x
  store i32 3, ptr addrspace(3) %x
  br label %next.record

next.record:
  ; The next lane's record is no field of this one.
  ; CHECK-NEXT: stores at %record plus 0
  ; CHECK-NEXT: stores at %record plus 16
  store i32 1, ptr addrspace(3) %x
  store i32 2, ptr addrspace(3) %neighbour
  ret void
}
