; RUN: %run exchange-through-memory "%s" | FileCheck "%s" --implicit-check-not="call void"

define void @kernel() {
  ; The back end's own words are cleared first.
  ; CHECK: call void
  %a = load i32, ptr addrspace(7) null
  %b = add i32 %a, 1

  ; Three shuffles of two values have one barrier.
  ; CHECK: store i32 %a, ptr addrspace(9)
  ; CHECK: store i32 %b, ptr addrspace(9)
  ; CHECK-NEXT: call void
  ; CHECK-COUNT-3: load i32, ptr addrspace(9)
  %first = call i32 @anywarp.shuffle(i32 -1, i32 %a, i32 1)
  %second = call i32 @anywarp.shuffle(i32 -1, i32 %b, i32 2)
  %third = call i32 @anywarp.shuffle(i32 -1, i32 %a, i32 %second)

  ; A value that comes of those needs another.
  ; CHECK: store i32 %sum, ptr addrspace(9)
  ; CHECK-NEXT: call void
  %sum = add i32 %first, %third
  %fourth = call i32 @anywarp.shuffle(i32 -1, i32 %sum, i32 3)
  store i32 %fourth, ptr addrspace(7) null
  ret void
}
