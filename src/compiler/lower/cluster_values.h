// A block's place in its cluster, and the addresses of the cluster's memory (ISA 2.2.2 and 5.1.7).
#pragma once

#include "compiler/lower/address.h"
#include "compiler/lower/module_scope.h"

namespace anywarp::compiler::lowering {

Expr clusterProperty(llvm::IRBuilderBase& builder, ClusterProperty property);
/// In blocks, along one axis or in all.
Expr clusterSize(llvm::IRBuilderBase& builder, uint32_t axis);
Expr clusterBlocks(llvm::IRBuilderBase& builder);
Expr indexInCluster(llvm::IRBuilderBase& builder, uint32_t axis);
Expr rankInCluster(llvm::IRBuilderBase& builder);

/// The shared address of an offset in the block's own memory.
Expr ownSharedAddress(const ModuleScope& module, Expr offset);

// The rest need cluster addresses, and take shared ones.

Expr rankOfOwner(const Address& place);
/// The same place in the memory of the block of that rank.
Address inBlock(const Address& place, Expr rank);
/// Runs `body` for the rank of each block of the cluster whose bit is set in `ranks`.
void forEachBlock(Expr ranks, llvm::function_ref<void(Expr rank)> body);

}  // namespace anywarp::compiler::lowering
