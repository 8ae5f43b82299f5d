#include "compiler/lower/cluster_values.h"

namespace anywarp::compiler::lowering {

Expr clusterProperty(llvm::IRBuilderBase& builder, ClusterProperty property) {
  return emit(builder, Intrinsic::Cluster, {integer(builder, 32, static_cast<uint32_t>(property))});
}

Expr clusterSize(llvm::IRBuilderBase& builder, uint32_t axis) {
  return clusterProperty(builder, static_cast<ClusterProperty>(axis));
}

Expr clusterBlocks(llvm::IRBuilderBase& builder) {
  const Expr width = clusterSize(builder, 0);
  const Expr area = width * clusterSize(builder, 1);
  return area * clusterSize(builder, 2);
}

Expr indexInCluster(llvm::IRBuilderBase& builder, uint32_t axis) {
  const Expr index = emit(builder, Intrinsic::BlockIndex, {integer(builder, 32, axis)});
  return remainderOf(index, clusterSize(builder, axis));
}

Expr rankInCluster(llvm::IRBuilderBase& builder) {
  Expr rank = indexInCluster(builder, 2);
  for (const uint32_t axis : {1, 0}) {
    rank = rank * clusterSize(builder, axis);
    rank = rank + indexInCluster(builder, axis);
  }
  return rank;
}

Expr ownSharedAddress(const ModuleScope& module, Expr offset) {
  if (!module.clusterAddresses()) {
    return offset;
  }
  // The mask changes nothing, but shows how variables are aligned.
  constexpr int32_t kBlockAlignment = 1024;
  return (clusterProperty(offset.builder(), ClusterProperty::SharedStart) & -kBlockAlignment) +
         offset;
}

Expr rankOfOwner(const Address& place) {
  const Expr shift = clusterProperty(place.builder(), ClusterProperty::RankShift);
  return place.number() >> shift;
}

Address inBlock(const Address& place, Expr rank) {
  const Expr shift = clusterProperty(place.builder(), ClusterProperty::RankShift);
  const Expr number = place.number();
  const Expr offset = number & ((1 << shift) - 1);
  return {offset + (rank << shift), kSharedSpace};
}

void forEachBlock(Expr ranks, llvm::function_ref<void(Expr rank)> body) {
  llvm::IRBuilderBase& builder = ranks.builder();
  const Expr present = (1 << clusterBlocks(builder)) - 1;
  const Expr all = ranks.resized(32) & present;
  emitIf(all != 0, [&] {
    llvm::BasicBlock* before = builder.GetInsertBlock();
    llvm::BasicBlock* loop = newBlock(builder);
    llvm::BasicBlock* after = newBlock(builder);
    builder.CreateBr(loop);
    builder.SetInsertPoint(loop);
    llvm::PHINode* phi = builder.CreatePHI(all.type(), 2);
    const Expr left = all.with(phi);
    body(trailingZeros(left));
    const Expr rest = left & (left - 1);
    phi->addIncoming(all.get(), before);
    phi->addIncoming(rest.get(), builder.GetInsertBlock());
    builder.CreateCondBr((rest != 0).get(), loop, after);
    builder.SetInsertPoint(after);
  });
}

}  // namespace anywarp::compiler::lowering
