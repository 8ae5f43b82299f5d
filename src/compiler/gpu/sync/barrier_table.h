// CUDA's sixteen barriers, each with a count of its own, made of one barrier for the whole block.
#pragma once

#include "compiler/gpu/gpu_ir.h"
#include "compiler/gpu/variable.h"

namespace anywarp::compiler {

/// In each round, all threads that have not exited say in kScratchArray where they are, and each
/// then works out for itself whether it can go on. Barriers count warps (ISA 9.7.13.1): one has
/// arrived once all its lanes have. Only the arrivals that do not wait are kept between rounds.
class BarrierTable {
 public:
  /// A thread that neither waits nor arrives is on its way.
  struct Request {
    Expr waits;
    Expr arrives;
    Expr id;
    Expr count;
    std::optional<Expr> vote;
  };

  struct Outcome {
    Expr passes;
    Expr votes;       // if the request has one
    Expr isDeadlock;  // the same in all threads
  };

  static const uint32_t kWords;

  /// Clears the table. All `threads` of the block must come here, once.
  BarrierTable(llvm::IRBuilderBase& ir, uint32_t firstWord, uint32_t threads);

  Outcome meet(const Request& request) const;

 private:
  llvm::IRBuilderBase& ir_;
  uint32_t firstWord_;
  Variable turn_;
};

}  // namespace anywarp::compiler
