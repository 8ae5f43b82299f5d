; RUN: %run sink-to-rare "%s" | FileCheck "%s"

define void @kernel(ptr %data, <32 x i32> %x, i1 %odd) {
entry:
  ; A chain that only the rare block uses moves there.
  ; CHECK-NOT: {{mul|xor}}
  %product = mul <32 x i32> %x, %x
  %chained = xor <32 x i32> %product, %x

  ; A load must not pass the store, and the usual path needs the sum.
  ; CHECK: %loaded = load
  ; CHECK-NEXT: %sum = add
  ; CHECK-NEXT: store
  %loaded = load <32 x i32>, ptr %data
  %sum = add <32 x i32> %x, %x
  store <32 x i32> %x, ptr %data
  br i1 %odd, label %rare, label %end, !prof !{!"branch_weights", i32 1, i32 1000}

rare:
  ; CHECK: rare:
  ; CHECK-NEXT: [[PRODUCT:%.+]] = mul
  ; CHECK-NEXT: [[CHAINED:%.+]] = xor <32 x i32> [[PRODUCT]], %x
  ; CHECK-NEXT: store <32 x i32> [[CHAINED]]
  store <32 x i32> %chained, ptr %data
  store <32 x i32> %loaded, ptr %data
  store <32 x i32> %sum, ptr %data
  br label %end
end:
  store <32 x i32> %sum, ptr %data
  ret void
}
