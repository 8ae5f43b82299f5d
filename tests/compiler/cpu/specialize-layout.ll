; RUN: %run specialize-layout "%s" 256 | FileCheck "%s" --check-prefix=CODE \
; RUN:   --implicit-check-not="call {{.*}}@anywarp.thread.index"
; RUN: %run specialize-layout,print-shapes "%s" 64,4 | FileCheck "%s" --check-prefix=WIDE
; RUN: %run specialize-layout,print-shapes "%s" 8,8 | FileCheck "%s" --check-prefix=NARROW
; RUN: %run specialize-layout,print-shapes "%s" 10,10 | FileCheck "%s" --check-prefix=ODD

; In one row, y is 0. Indices and sizes get their ranges.
; CODE-DAG: call range(i32 0, 32) i32 @anywarp.lane()
; CODE-DAG: call range(i32 0, 32) i32 @anywarp.warp()
; CODE: %y = add i32 0, 0
; CODE: %height = call range(i32 1, 65536) i32 @anywarp.grid.size(i32 1)

; Rows of whole warps.
; WIDE: %x: groups of 32, {{.*}}offsets 0 1 2 {{.*}} 30 31{{$}}
; WIDE: %y: uniform

; Four rows in a warp.
; NARROW: %x: groups of 32, base 0, offsets [[ROW:0 1 2 3 4 5 6 7]] [[ROW]] [[ROW]] [[ROW]]{{$}}
; NARROW: %y: groups of 32, {{.*}}offsets {{(0 ){8}(1 ){8}(2 ){8}(3 ){7}3$}}

; Rows of ten start at another lane in each warp.
; ODD: %x: varying
; ODD: %y: varying
define void @kernel() {
  %tid.x = call i32 @anywarp.thread.index(i32 0)
  %tid.y = call i32 @anywarp.thread.index(i32 1)
  ; These keep their names when the calls are replaced.
  %x = add i32 %tid.x, 0
  %y = add i32 %tid.y, 0
  %height = call i32 @anywarp.grid.size(i32 1)
  ret void
}
