; RUN: %run outline-vectors "%s" | FileCheck "%s"

; No vector is left, and instructions of one kind share a routine. A splat is part of its user, and
; a phi comes by way of a variable of its own.
; CHECK-LABEL: @doubled(
; CHECK-NOT: {{(load|store|fmul|phi) <32}}
; CHECK: call void [[TIMES:@[a-z.0-9]+]](float %factor, ptr [[X:%[0-9]+]], ptr [[Y:%[0-9]+]])
; CHECK-NEXT: call void [[TIMES]](float 2.0{{[^,]*}}, ptr [[Y]], ptr [[Z:%[0-9]+]])
; CHECK: call void [[COPY:@[a-z.0-9]+]](ptr [[Z]], ptr {{%[0-9]+}})
; CHECK-NOT: {{(load|store|fmul|phi) <32}}
; CHECK: ret void
define void @doubled(ptr %place, float %factor, i32 %rounds) {
entry:
  %first = load <32 x float>, ptr %place
  %one = insertelement <32 x float> poison, float %factor, i64 0
  %all = shufflevector <32 x float> %one, <32 x float> poison, <32 x i32> zeroinitializer
  %two = insertelement <32 x float> poison, float 2.0, i64 0
  %twos = shufflevector <32 x float> %two, <32 x float> poison, <32 x i32> zeroinitializer
  br label %loop
loop:
  %x = phi <32 x float> [ %first, %entry ], [ %z, %loop ]
  %round = phi i32 [ 0, %entry ], [ %next, %loop ]
  %y = fmul <32 x float> %x, %all
  %z = fmul <32 x float> %y, %twos
  %next = add i32 %round, 1
  %more = icmp ult i32 %next, %rounds
  br i1 %more, label %loop, label %end
end:
  store <32 x float> %x, ptr %place
  ret void
}

; A load joins the step of its user only if nothing is stored in between.
; CHECK-LABEL: @pieces(
; CHECK: call void {{@[a-z.0-9]+}}(ptr %early, ptr [[KEPT:%[0-9]+]])
; CHECK-NEXT: store i32 0, ptr %early
; CHECK-NEXT: call void {{@[a-z.0-9]+}}(ptr %late, ptr [[KEPT]], ptr %out)
define internal void @pieces(ptr %early, ptr %late, ptr %out) {
  %a = load <4 x i32>, ptr %early
  store i32 0, ptr %early
  %b = load <4 x i32>, ptr %late
  %sum = add <4 x i32> %a, %b
  store <4 x i32> %sum, ptr %out
  ret void
}
