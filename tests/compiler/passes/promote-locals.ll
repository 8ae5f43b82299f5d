; RUN: %run promote-locals "%s" | FileCheck "%s"

; An address that went through integers becomes an offset from its variable again.
; CHECK-LABEL: @traced(
; CHECK: [[ELEMENT:%.+]] = getelementptr {{.*}}ptr addrspace(5) %array
; CHECK: load i32, ptr addrspace(5) [[ELEMENT]]
define i32 @traced() {
  %array = alloca [16 x i8], align 4, addrspace(5)
  %start = ptrtoint ptr addrspace(5) %array to i64
  %address = add i64 %start, 8
  %pointer = inttoptr i64 %address to ptr addrspace(5)
  %value = load i32, ptr addrspace(5) %pointer
  ret i32 %value
}

; This address escapes to memory.
; CHECK-LABEL: @escaped(
; CHECK: %start = ptrtoint ptr addrspace(5) %array
; CHECK: load i32, ptr addrspace(5) %pointer
define internal i32 @escaped() {
  %array = alloca [16 x i8], align 4, addrspace(5)
  %start = ptrtoint ptr addrspace(5) %array to i64
  store i64 %start, ptr addrspace(1) null
  %pointer = inttoptr i64 %start to ptr addrspace(5)
  %value = load i32, ptr addrspace(5) %pointer
  ret i32 %value
}

; This access may be to either of two variables.
; CHECK-LABEL: @either(
; CHECK: load i32, ptr addrspace(5) %pointer
define internal i32 @either(i1 %which) {
  %one = alloca i32, addrspace(5)
  %other = alloca i32, addrspace(5)
  %first = ptrtoint ptr addrspace(5) %one to i64
  %second = ptrtoint ptr addrspace(5) %other to i64
  %address = select i1 %which, i64 %first, i64 %second
  %pointer = inttoptr i64 %address to ptr addrspace(5)
  %value = load i32, ptr addrspace(5) %pointer
  ret i32 %value
}
