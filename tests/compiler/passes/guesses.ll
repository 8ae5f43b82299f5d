; RUN: %run print-guesses "%s" | FileCheck "%s"

define void @kernel() {
entry:
  %n = call i32 @anywarp.grid.size(i32 0)
  %block = call i32 @anywarp.block.index(i32 0)
  %lane = call i32 @anywarp.lane()

  ; What is proved is no guess.
  ; CHECK: %index: groups of 32, offsets [[LANES:0 1 2 .* 31]]{{$}}
  %index = add i32 %block, %lane

  ; An index is seldom clamped, however that is written.
  ; CHECK: %clamped: groups of 32, offsets [[LANES]], guessed here
  ; CHECK: %selected: groups of 32, offsets [[LANES]], guessed here
  %clamped = call i32 @llvm.smin.i32(i32 %index, i32 %n)
  %inside = icmp slt i32 %index, %n
  %selected = select i1 %inside, i32 %index, i32 %n

  ; What follows from a guess is not a guess of its own.
  ; CHECK: %bytes: groups of 32, {{.*}}offsets 0 4 8 {{.*}} 124{{$}}
  %bytes = shl i32 %clamped, 2

  ; A row seldom ends inside a warp.
  ; CHECK: %column: groups of 32, offsets [[LANES]], guessed here
  ; CHECK: %row: uniform, guessed here
  %column = urem i32 %index, %n
  %row = udiv i32 %index, %n

  ; A row of three always does.
  ; CHECK: %channel: varying{{$}}
  %channel = urem i32 %index, 3

  ; A choice between constants is no index.
  ; CHECK: %flag: varying{{$}}
  %flag = select i1 %inside, i32 1, i32 0

  ; Nothing is guessed of each lane's own data.
  ; CHECK: %data: varying{{$}}
  ; CHECK: %bin: varying{{$}}
  %slot = inttoptr i32 %bytes to ptr addrspace(3)
  %data = load i32, ptr addrspace(3) %slot
  %bin = urem i32 %data, %n
  br i1 %inside, label %some, label %join
some:
  %moved = add i32 %index, %n
  br label %join

join:
  ; Lanes that join have usually done the same.
  ; CHECK: %joined: groups of 32, offsets [[LANES]], guessed here
  ; CHECK: %mixed: varying{{$}}
  %joined = phi i32 [ %moved, %some ], [ %index, %entry ]
  %mixed = phi i32 [ %data, %some ], [ %index, %entry ]
  ret void
}
