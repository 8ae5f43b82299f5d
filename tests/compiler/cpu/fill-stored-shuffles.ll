; RUN: %run fill-stored-shuffles "%s" | FileCheck "%s"

; CHECK-LABEL: @stored(
; CHECK: %kept = {{.*}} <i32 1, i32 1, i32 2, i32 3, i32 0, i32 2>
; CHECK: %returned = {{.*}} <i32 1, i32 poison>
define <2 x i8> @stored(<2 x i8> %a, <2 x i8> %b, ptr %place) {
  %kept = shufflevector <2 x i8> %a, <2 x i8> %b,
                        <6 x i32> <i32 1, i32 poison, i32 poison, i32 3, i32 poison, i32 2>
  store <6 x i8> %kept, ptr %place
  %returned = shufflevector <2 x i8> %a, <2 x i8> %b, <2 x i32> <i32 1, i32 poison>
  ret <2 x i8> %returned
}
