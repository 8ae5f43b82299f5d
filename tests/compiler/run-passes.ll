; What `anywarp-compile --pass` says of bad input.
; RUN: split-file "%s" "%t"

; RUN: not %run simplify,simplfy "%t/good.ll" 2>&1 | FileCheck "%s" --check-prefix=NAME
; NAME: there is no pass 'simplfy'. Use any of: {{.*}} simplify, {{.*}} vectorize,

; RUN: not %run simplify "%t/absent.ll" 2>&1 | FileCheck "%s" --check-prefix=ABSENT
; ABSENT: absent.ll

; RUN: not %run simplify "%t/syntax.ll" 2>&1 | FileCheck "%s" --check-prefix=SYNTAX
; SYNTAX: line 2: expected instruction opcode

; RUN: not %run simplify "%t/syntax.ptx" 2>&1 | FileCheck "%s" --check-prefix=PTX
; PTX: line 5

; RUN: not %run simplify "%t/invalid.ll" 2>&1 | FileCheck "%s" --check-prefix=INVALID
; INVALID: invalid IR after reading it
; INVALID: %early = add i32 %late, 1

; RUN: not %run simplify "%t/two.ll" 2>&1 | FileCheck "%s" --check-prefix=TWO
; TWO: exactly one function that is not internal

;--- good.ll
define void @kernel() {
  ret void
}

;--- syntax.ll
define void @kernel() {
  return void
}

;--- syntax.ptx
.version 8.0
.target sm_80
.address_size 64
.visible .entry kernel() {
  mov.u32 ], 1;
}

;--- invalid.ll
define void @kernel() {
  %early = add i32 %late, 1
  %late = call i32 @anywarp.lane()
  ret void
}

;--- two.ll
define void @one() {
  ret void
}

define void @other() {
  ret void
}
