; RUN: split-file "%s" "%t"
; RUN: %run print-shapes "%t/values.ll" | FileCheck "%t/values.ll"
; RUN: env ANYWARP_DISABLE=strides %run print-shapes "%t/values.ll" \
; RUN:   | FileCheck "%t/values.ll" --check-prefix=PLAIN --implicit-check-not=offsets
; RUN: %run print-shapes "%t/widening.ll" | FileCheck "%t/widening.ll"
; RUN: %run print-shapes "%t/phis.ll" | FileCheck "%t/phis.ll"
; RUN: %run specialize-layout,print-shapes "%t/rows.ll" 16,16 | FileCheck "%t/rows.ll"

;--- values.ll
define void @kernel() {
  ; CHECK: %block: uniform
  ; PLAIN: %block: uniform
  %block = call i32 @anywarp.block.index(i32 0)
  %lane = call i32 @anywarp.lane()
  %first = shl i32 %block, 8

  ; A global index is one base and an offset for each lane.
  ; CHECK: %index: groups of 32, base aligned to 256, offsets 0 1 2 3 {{.*}} 31{{$}}
  ; PLAIN: %index: varying
  %index = add i32 %first, %lane

  ; A constant factor scales the offsets, and a difference turns them round.
  ; CHECK: %scaled: groups of 32, {{.*}}offsets 0 12 24 {{.*}} 372{{$}}
  ; CHECK: %reversed: groups of 32, {{.*}}offsets 0 -1 -2 {{.*}} -31{{$}}
  %scaled = mul i32 %index, 12
  %reversed = sub i32 %block, %lane

  ; The base is aligned, so bitwise operations act on the offsets alone.
  ; CHECK: %partner: groups of 32, {{.*}}offsets 1 0 3 2 {{.*}} 31 30{{$}}
  ; CHECK: %warp: uniform
  %partner = xor i32 %index, 1
  %warp = lshr i32 %index, 5

  ; This base is not, so the offsets may carry into any bit.
  ; CHECK: %carried: varying
  %unaligned = add i32 %block, %lane
  %carried = lshr i32 %unaligned, 5

  ; The product of two lanes' values has no shape, unless both are constants.
  ; CHECK: %square: varying
  ; CHECK: %table: groups of 32, base 0, offsets 0 1 4 9 {{.*}} 961{{$}}
  %square = mul i32 %index, %index
  %table = mul i32 %lane, %lane

  ; A factor that is only known at run time leaves no constant offsets.
  ; CHECK: %column: varying
  %column = mul i32 %lane, %block

  ; Lanes that read one address get one value, but each update sees the one before it.
  ; CHECK: %common: uniform
  ; CHECK: %own: varying
  ; CHECK: %ticket: varying
  %counter = call ptr addrspace(1) @anywarp.variable(i32 0)
  %common = load i32, ptr addrspace(1) %counter
  %slot = inttoptr i32 %scaled to ptr addrspace(3)
  %own = load i32, ptr addrspace(3) %slot
  %ticket = atomicrmw add ptr addrspace(1) %counter, i32 1 monotonic

  ; A vote and a broadcast give all lanes the same, and any other shuffle does not.
  ; CHECK: %vote: uniform
  ; CHECK: %broadcast: uniform
  ; CHECK: %swapped: varying
  %positive = icmp sgt i32 %own, 0
  %vote = call i32 @anywarp.ballot(i32 -1, i1 %positive)
  %broadcast = call i32 @anywarp.shuffle(i32 -1, i32 %own, i32 0)
  %neighbour = xor i32 %lane, 1
  %swapped = call i32 @anywarp.shuffle(i32 -1, i32 %own, i32 %neighbour)

  ; Lanes with different member masks take part in different votes.
  ; CHECK: %votes: varying
  %half = and i32 %lane, 16
  %members = shl i32 65535, %half
  %votes = call i32 @anywarp.ballot(i32 %members, i1 %positive)
  ret void
}

;--- widening.ll
define void @kernel() {
  %block = call i32 @anywarp.block.index(i32 0)
  %lane = call i32 @anywarp.lane()

  ; From an unknown start, later lanes may pass 2^32 or 2^31, and fall back by 2^32.
  ; CHECK: %unsigned: groups of 32, offsets 0 1 2 {{.*}} 31, wraps by -4294967296{{$}}
  ; CHECK: %signed: groups of 32, offsets 0 1 2 {{.*}} 31, wraps by -4294967296{{$}}
  %index = add i32 %block, %lane
  %unsigned = zext i32 %index to i64
  %signed = sext i32 %index to i64

  ; The jump is scaled with the offsets, and stays in an address.
  ; CHECK: %address: groups of 32, {{.*}}offsets 0 4 8 {{.*}} 124, wraps by -17179869184{{$}}
  %bytes = shl i64 %signed, 2
  %array = load i64, ptr addrspace(3) null
  %address = add i64 %array, %bytes

  ; A base that is a multiple of 32 leaves room for all lanes.
  ; CHECK: %safe: groups of 32, {{.*}}offsets 0 1 2 {{.*}} 31{{$}}
  %first = shl i32 %block, 5
  %aligned = add i32 %first, %lane
  %safe = sext i32 %aligned to i64

  ; A multiple of 16 does not.
  ; CHECK: %tight: {{groups of 32, .*wraps by|groups of 16}}
  %sixteens = shl i32 %block, 4
  %halfway = add i32 %sixteens, %lane
  %tight = sext i32 %halfway to i64

  ; Nor does an aligned base with a lane below it.
  ; CHECK: %left: groups of 32, {{.*}}, wraps by
  %before = add i32 %aligned, -1
  %left = zext i32 %before to i64
  ret void
}

;--- phis.ll
define void @kernel() {
entry:
  %block = call i32 @anywarp.block.index(i32 0)
  %lane = call i32 @anywarp.lane()
  %index = add i32 %block, %lane
  %first = icmp eq i32 %block, 0
  br i1 %first, label %all, label %together
all:
  %later = add i32 %index, %block
  br label %together

together:
  ; All lanes came by one edge, so a phi keeps what its values have in common.
  ; CHECK: %chosen: uniform
  ; CHECK: %either: groups of 32, offsets 0 1 2 {{.*}} 31{{$}}
  ; CHECK: %unlike: varying
  %chosen = phi i32 [ 1, %all ], [ 2, %entry ]
  %either = phi i32 [ %later, %all ], [ %index, %entry ]
  %unlike = phi i32 [ %block, %all ], [ %index, %entry ]
  %low = icmp ult i32 %index, 100
  br i1 %low, label %some, label %join
some:
  ; Only the active lanes count.
  ; CHECK: %inside: uniform
  %inside = add i32 %block, 1
  br label %join

join:
  ; Lanes came by both edges.
  ; CHECK: %joined: varying
  %joined = phi i32 [ %inside, %some ], [ %block, %together ]
  br label %counted

counted:
  ; CHECK: %round: uniform
  %round = phi i32 [ 0, %join ], [ %next.round, %counted ]
  %next.round = add i32 %round, 1
  %more = icmp ult i32 %next.round, %block
  br i1 %more, label %counted, label %after.counted
after.counted:
  ; All lanes leave in the same round.
  ; CHECK: %rounds: uniform
  %rounds = phi i32 [ %next.round, %counted ]
  br label %divergent

divergent:
  ; The lanes that are still in a loop are in the same round.
  ; CHECK: %step: uniform
  ; CHECK: %strided: groups of 32, offsets 0 1 2 {{.*}} 31{{$}}
  %step = phi i32 [ 0, %after.counted ], [ %next.step, %divergent ]
  %strided = phi i32 [ %index, %after.counted ], [ %next.strided, %divergent ]
  %next.step = add i32 %step, 1
  %next.strided = add i32 %strided, 256
  %again = icmp ult i32 %next.strided, 1000
  br i1 %again, label %divergent, label %after.divergent
after.divergent:
  ; But they leave it in different ones.
  ; CHECK: %steps: varying
  ; CHECK: %last: varying
  %steps = phi i32 [ %next.step, %divergent ]
  %last = phi i32 [ %next.strided, %divergent ]
  ret void
}

;--- rows.ll
define void @kernel() {
  %x = call i32 @anywarp.thread.index(i32 0)
  %y = call i32 @anywarp.thread.index(i32 1)
  %pitch = call i32 @anywarp.grid.size(i32 0)

  ; A warp holds two rows, each with its own base.
  ; CHECK: %row: groups of 16{{(, base [^,]+)?$}}
  ; CHECK: %index: groups of 16, offsets [[ROW:0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15]] [[ROW]]{{$}}
  %row = mul i32 %y, %pitch
  %index = add i32 %row, %x

  ; With a constant pitch one base is enough.
  ; CHECK: %padded: groups of 32, {{.*}}offsets [[ROW]] 17 18 {{.*}} 32{{$}}
  %padded.row = mul i32 %y, 17
  %padded = add i32 %padded.row, %x

  ; Down a column, every lane would need a base.
  ; CHECK: %column: varying
  %column = mul i32 %x, %pitch
  ret void
}
