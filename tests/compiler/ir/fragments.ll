; The places are those of the PTX ISA, 9.7.14.5, as row,column for each element in turn.
; With g = lane / 4 and t = lane % 4, lane 6 has g = 1, t = 2 and lane 27 has g = 6, t = 3.
; RUN: %run print-fragments "%s" | FileCheck "%s" --match-full-lines

; Only the names of the declarations matter here.
define void @kernel() {
  ret void
}

; 9.7.14.5.8: two elements in a register, and tiles go down before they go across.
; CHECK-LABEL: m16n8k16.f32.f16.f16.f32
; CHECK: A lane 6: 1,4 1,5 9,4 9,5 1,12 1,13 9,12 9,13
; CHECK: A lane 27: 6,6 6,7 14,6 14,7 6,14 6,15 14,14 14,15
; CHECK: B lane 6: 4,1 5,1 12,1 13,1
; CHECK: B lane 27: 6,6 7,6 14,6 15,6
; CHECK: C lane 6: 1,4 1,5 9,4 9,5
; CHECK: C lane 27: 6,6 6,7 14,6 14,7
; CHECK: D lane 6: 1,4 1,5 9,4 9,5
; CHECK: D lane 27: 6,6 6,7 14,6 14,7
declare void @anywarp.matrix.m16n8k16.f32.f16.f16.f32()

; 9.7.14.5.7: one element in a register.
; CHECK-LABEL: m16n8k8.f32.tf32.tf32.f32
; CHECK: A lane 6: 1,2 9,2 1,6 9,6
; CHECK: A lane 27: 6,3 14,3 6,7 14,7
; CHECK: B lane 6: 2,1 6,1
; CHECK: B lane 27: 3,6 7,6
; CHECK: C lane 6: 1,4 1,5 9,4 9,5
; CHECK: C lane 27: 6,6 6,7 14,6 14,7
; CHECK: D lane 6: 1,4 1,5 9,4 9,5
; CHECK: D lane 27: 6,6 6,7 14,6 14,7
declare void @anywarp.matrix.m16n8k8.f32.tf32.tf32.f32()

; 9.7.14.5.10: four elements in a register.
; CHECK-LABEL: m16n8k32.s32.s8.s8.s32
; CHECK: A lane 6: 1,8 1,9 1,10 1,11 9,8 9,9 9,10 9,11 1,24 1,25 1,26 1,27 9,24 9,25 9,26 9,27
; CHECK: A lane 27: 6,12 6,13 6,14 6,15 14,12 14,13 14,14 14,15 6,28 6,29 6,30 6,31 14,28 14,29 14,30 14,31
; CHECK: B lane 6: 8,1 9,1 10,1 11,1 24,1 25,1 26,1 27,1
; CHECK: B lane 27: 12,6 13,6 14,6 15,6 28,6 29,6 30,6 31,6
; CHECK: C lane 6: 1,4 1,5 9,4 9,5
; CHECK: C lane 27: 6,6 6,7 14,6 14,7
; CHECK: D lane 6: 1,4 1,5 9,4 9,5
; CHECK: D lane 27: 6,6 6,7 14,6 14,7
declare void @anywarp.matrix.m16n8k32.s32.s8.s8.s32()

; 9.7.14.5.2: doubles have this shape in tiles.
; CHECK-LABEL: m8n8k4.f64.f64.f64.f64
; CHECK: A lane 6: 1,2
; CHECK: A lane 27: 6,3
; CHECK: B lane 6: 2,1
; CHECK: B lane 27: 3,6
; CHECK: C lane 6: 1,4 1,5
; CHECK: C lane 27: 6,6 6,7
; CHECK: D lane 6: 1,4 1,5
; CHECK: D lane 27: 6,6 6,7
declare void @anywarp.matrix.m8n8k4.f64.f64.f64.f64()

; 9.7.14.5.1, .row.col: halves have it in quad pairs, where sums lie by their format.
; CHECK-LABEL: m8n8k4.f32.f16.f16.f16.quads
; CHECK: A lane 6: 2,0 2,1 2,2 2,3
; CHECK: A lane 27: 7,0 7,1 7,2 7,3
; CHECK: B lane 6: 0,2 1,2 2,2 3,2
; CHECK: B lane 27: 0,7 1,7 2,7 3,7
; CHECK: C lane 6: 2,0 2,1 2,2 2,3 2,4 2,5 2,6 2,7
; CHECK: C lane 27: 7,0 7,1 7,2 7,3 7,4 7,5 7,6 7,7
; CHECK: D lane 6: 0,2 0,3 2,2 2,3 0,6 0,7 2,6 2,7
; CHECK: D lane 27: 5,2 5,3 7,2 7,3 5,6 5,7 7,6 7,7
declare void @anywarp.matrix.m8n8k4.f32.f16.f16.f16.quads()

; 9.7.14.5.1, .col.row.
; CHECK-LABEL: m8n8k4.f32.f16.f16.f32.quads.across_a.across_b
; CHECK: A lane 6: 0,2 1,2 2,2 3,2
; CHECK: A lane 27: 4,3 5,3 6,3 7,3
; CHECK: B lane 6: 2,0 2,1 2,2 2,3
; CHECK: B lane 27: 3,4 3,5 3,6 3,7
; CHECK: C lane 6: 0,2 0,3 2,2 2,3 0,6 0,7 2,6 2,7
; CHECK: C lane 27: 5,2 5,3 7,2 7,3 5,6 5,7 7,6 7,7
; CHECK: D lane 6: 0,2 0,3 2,2 2,3 0,6 0,7 2,6 2,7
; CHECK: D lane 27: 5,2 5,3 7,2 7,3 5,6 5,7 7,6 7,7
declare void @anywarp.matrix.m8n8k4.f32.f16.f16.f32.quads.across_a.across_b()
