; RUN: split-file "%s" "%t"
; RUN: %run roll-doubles "%t/many.ll" | FileCheck "%t/many.ll" --implicit-check-not="call double"
; RUN: %run roll-doubles "%t/few.ll" | FileCheck "%t/few.ll" --implicit-check-not=phi

;--- many.ll
define void @kernel(double %x, ptr addrspace(1) %out) {
  ; A polynomial is one loop, in which only the coefficient is selected by every round.
  ; CHECK: call double @llvm.fma.f64(double {{%.+}}, double %x,
  ; CHECK: icmp ne i32 {{%.+}}, 14
  %p1 = call double @llvm.fma.f64(double %x, double %x, double 1.0)
  %p2 = call double @llvm.fma.f64(double %p1, double %x, double 2.0)
  %p3 = call double @llvm.fma.f64(double %p2, double %x, double 3.0)
  %p4 = call double @llvm.fma.f64(double %p3, double %x, double 4.0)
  %p5 = call double @llvm.fma.f64(double %p4, double %x, double 5.0)
  %p6 = call double @llvm.fma.f64(double %p5, double %x, double 6.0)
  %p7 = call double @llvm.fma.f64(double %p6, double %x, double 7.0)
  %p8 = call double @llvm.fma.f64(double %p7, double %x, double 8.0)
  %p9 = call double @llvm.fma.f64(double %p8, double %x, double 9.0)
  %p10 = call double @llvm.fma.f64(double %p9, double %x, double 10.0)
  %p11 = call double @llvm.fma.f64(double %p10, double %x, double 11.0)
  %p12 = call double @llvm.fma.f64(double %p11, double %x, double 12.0)
  %p13 = call double @llvm.fma.f64(double %p12, double %x, double 13.0)
  %p14 = call double @llvm.fma.f64(double %p13, double %x, double 14.0)

  ; A store cannot wait for later operations, so they get a loop of their own.
  ; CHECK: store double
  ; CHECK: fadd double
  ; CHECK-NOT: fadd
  ; CHECK: icmp ne i32 {{%.+}}, 3
  ; CHECK: store double
  store double %p14, ptr addrspace(1) %out
  %s1 = fadd double %p14, %x
  %s2 = fsub double %s1, %p3
  %s3 = fadd double %s2, %s1
  store double %s3, ptr addrspace(1) %out
  ret void
}

;--- few.ll
define void @kernel(double %x, ptr addrspace(1) %out) {
  ; CHECK-COUNT-3: call double @llvm.fma.f64
  %p1 = call double @llvm.fma.f64(double %x, double %x, double 1.0)
  %p2 = call double @llvm.fma.f64(double %p1, double %x, double 2.0)
  %p3 = call double @llvm.fma.f64(double %p2, double %x, double 3.0)
  store double %p3, ptr addrspace(1) %out
  ret void
}
