; RUN: %run mask-words "%s" \
; RUN:   | FileCheck "%s" --implicit-check-not="phi <32 x i1>" --implicit-check-not="and <32 x i1>"

; A mask goes through logic and phis as words, and its users test their signs.
; CHECK-LABEL: @carried(
; CHECK-DAG: [[LOW:%.+]] = sext <32 x i1> %low to <32 x i32>
; CHECK-DAG: [[HIGH:%.+]] = sext <32 x i1> %high to <32 x i32>
; CHECK: [[BOTH:%.+]] = and <32 x i32> [[LOW]], [[HIGH]]
; CHECK: [[WORDS:%.+]] = phi <32 x i32> [ [[BOTH]], %narrow ], [ [[LOW]], %entry ]
; CHECK: [[MASK:%.+]] = icmp slt <32 x i32> [[WORDS]], zeroinitializer
; CHECK: select <32 x i1> [[MASK]]
define <32 x float> @carried(<32 x float> %x, <32 x float> %y, i1 %which) {
entry:
  %low = fcmp olt <32 x float> %x, %y
  %high = fcmp ogt <32 x float> %x, zeroinitializer
  br i1 %which, label %narrow, label %end
narrow:
  %both = and <32 x i1> %low, %high
  br label %end
end:
  %mask = phi <32 x i1> [ %both, %narrow ], [ %low, %entry ]
  %chosen = select <32 x i1> %mask, <32 x float> %x, <32 x float> %y
  ret <32 x float> %chosen
}

; A comparison that is used in its own block is never packed.
; CHECK-LABEL: @direct(
; CHECK-NOT: sext
; CHECK: select <32 x i1> %low
define internal <32 x float> @direct(<32 x float> %x, <32 x float> %y) {
  %low = fcmp olt <32 x float> %x, %y
  %least = select <32 x i1> %low, <32 x float> %x, <32 x float> %y
  ret <32 x float> %least
}
