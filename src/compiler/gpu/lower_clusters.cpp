#include "compiler/gpu/lower_clusters.h"

#include "compiler/passes/synchronization.h"

namespace anywarp::compiler {
namespace {

Expr ofLoneBlock(llvm::IRBuilderBase& ir, ClusterProperty property) {
  constexpr uint32_t kAboveSharedMemory = 24;
  switch (property) {
    case ClusterProperty::IsExplicit:
      return launchWord(ir, offsetof(gpu::LaunchHeader, explicitCluster));
    case ClusterProperty::RankShift:
      return integer(ir, 32, kAboveSharedMemory);
    case ClusterProperty::SharedStart:
      return integer(ir, 32, 0);
    default:
      return integer(ir, 32, 1);
  }
}

}  // namespace

void lowerClusters(llvm::Function& function) {
  rewrite(function, [](llvm::IRBuilderBase& ir, llvm::Instruction& call) -> std::optional<Expr> {
    const std::optional<Intrinsic> intrinsic = intrinsicOf(call);
    if (intrinsic == Intrinsic::Cluster) {
      return ofLoneBlock(ir, static_cast<ClusterProperty>(constantOperand(call, 0)));
    }
    if (!intrinsic || !isBarrier(*intrinsic) || !isClusterBarrier(call)) {
      return std::nullopt;
    }
    // Waiting for all to wait is stricter than waiting for all to arrive.
    if (intrinsic == Intrinsic::Barrier) {
      callIntrinsic(ir, Intrinsic::Barrier, {ir.getInt32(0), ir.getInt32(0), call.getOperand(2)});
    }
    return Expr();
  });
}

}  // namespace anywarp::compiler
