; RUN: %run narrow-indices "%s" | FileCheck "%s"

define void @kernel(ptr %data, <8 x i32> %indices, <8 x ptr> %anywhere, <8 x i1> %mask) {
entry:
  %signed = sext <8 x i32> %indices to <8 x i64>
  %unsigned = zext <8 x i32> %indices to <8 x i64>
  %sources = getelementptr float, ptr %data, <8 x i64> %signed
  %targets = getelementptr float, ptr %data, <8 x i64> %unsigned
  br label %use

use:
  ; The extension is repeated in the block of the access.
  ; CHECK: use:
  ; CHECK: [[SIGNED:%.+]] = sext <8 x i32> %indices
  ; CHECK: [[SOURCES:%.+]] = getelementptr float, ptr %data, <8 x i64> [[SIGNED]]
  ; CHECK: @llvm.masked.gather{{.*}} [[SOURCES]],
  %values = call <8 x float> @llvm.masked.gather(
      <8 x ptr> %sources, <8 x i1> %mask, <8 x float> poison)

  ; An unsigned index stays unsigned.
  ; CHECK: [[UNSIGNED:%.+]] = zext <8 x i32> %indices
  ; CHECK: [[TARGETS:%.+]] = getelementptr float, ptr %data, <8 x i64> [[UNSIGNED]]
  ; CHECK: @llvm.masked.scatter{{.*}} [[TARGETS]],
  call void @llvm.masked.scatter(<8 x float> %values, <8 x ptr> %targets, <8 x i1> %mask)

  ; These pointers have no common base.
  ; CHECK-NEXT: @llvm.masked.scatter{{.*}} %anywhere,
  call void @llvm.masked.scatter(<8 x float> %values, <8 x ptr> %anywhere, <8 x i1> %mask)
  ret void
}
