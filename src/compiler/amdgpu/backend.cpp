#include "compiler/amdgpu/backend.h"

#include "compiler/amdgpu/accesses.h"
#include "compiler/amdgpu/calls.h"
#include "compiler/amdgpu/hoist_bases.h"
#include "compiler/amdgpu/index_frames.h"
#include "compiler/amdgpu/launch_words.h"
#include "compiler/amdgpu/lone_passes.h"
#include "compiler/amdgpu/machine.h"
#include "compiler/amdgpu/matrix/lane_exchange.h"
#include "compiler/amdgpu/native_operations.h"
#include "compiler/amdgpu/pair_halves.h"
#include "compiler/amdgpu/selection_hints.h"
#include "compiler/amdgpu/shuffles.h"
#include "compiler/amdgpu/synchronizations.h"
#include "compiler/amdgpu/unroll_loops.h"
#include "compiler/gpu/coherence.h"
#include "compiler/gpu/expand_bulk_copies.h"
#include "compiler/gpu/inline_everything.h"
#include "compiler/gpu/lower_clusters.h"
#include "compiler/gpu/lower_heap.h"
#include "compiler/gpu/lower_services.h"
#include "compiler/gpu/lower_wide_atomics.h"
#include "compiler/gpu/matrix/choose_products.h"
#include "compiler/gpu/matrix/pair_products.h"
#include "compiler/gpu/matrix/tile_products.h"
#include "compiler/gpu/matrix/whole_warps.h"
#include "compiler/gpu/sync/check_convergence.h"
#include "compiler/gpu/sync/count_votes.h"
#include "compiler/gpu/sync/finish_exits_first.h"
#include "compiler/gpu/sync/funnel.h"
#include "compiler/gpu/sync/keep_lanes_in_step.h"
#include "compiler/gpu/sync/limit_spinning.h"
#include "compiler/gpu/sync/spin_partners.h"
#include "compiler/gpu/sync/tickets.h"
#include "compiler/gpu/sync/zip_barriers.h"
#include "compiler/gpu/texture/lower_textures.h"
#include "compiler/ir/llvm_passes.h"
#include "compiler/passes/expand_matrix_products.h"
#include "compiler/passes/flush_mode.h"
#include "compiler/passes/inline_calls.h"
#include "compiler/passes/normalize_control_flow.h"
#include "compiler/passes/polling.h"
#include "compiler/passes/simplify.h"
#include "support/bytes.h"

namespace anywarp::compiler::amdgpu {
namespace {

using gpu::LaunchHeader;

class CodeObjectCompilation {
 public:
  CodeObjectCompilation(const Job& job, const amd::CompileOptions& options, const Target& target)
      : options_(options),
        waves_(Waves::densest(target, options.block[0] * options.block[1] * options.block[2])),
        machine_(target),
        thread_(job.lower(context_, Scrutiny::None)),
        module_(*thread_.module),
        kernel_(*thread_.kernel),
        pipeline_(module_, job.passes) {}

  CompiledKernel run() {
    prepare();
    if (cores_) {
      multiplyOnCores();
    }
    keepThreadsTogether();
    lowerRequests();
    lowerToHardware();
    program_.workgroup = {waves_.workItems(), 1, 1};
    program_.variables = memory_.variables;
    program_.codeObject = machine_.emitCodeObject(pipeline_);
    return {.code = encode(program_),
            .engine = amd::kBackend,
            .staticSharedBytes = thread_.staticSharedBytes,
            .localBytes = memory_.localBytes};
  }

 private:
  /// Leaves thread IR with integers for addresses, and normalized control flow.
  void prepare() {
    const bool flushesFloats = thread_.onlyFlushes && pipeline_.enabled("flush-mode") &&
                               pipeline_.enabled("native-operations");
    pipeline_.expect(kThreadIr);
    pipeline_.runOnEach("align-vector-elements", alignVectorElements);
    pipeline_.run("choose-matrix-products", [&] { chooseCores(); });
    pipeline_.runOnEach("lower-clusters", lowerClusters);
    pipeline_.runOnEach("expand-bulk-copies", expandBulkCopies);
    module_.setDataLayout(kGpuDataLayout);
    pipeline_.runOnEach("lower-textures", lowerTextures);
    pipeline_.runOnEach("separate-read-only-loads", separateReadOnlyLoads);
    if (flushesFloats) {
      assumeFlushingProcessor(module_);
    }
    promoteRegisters(pipeline_);
    pipeline_.optimize("native-operations",
                       [&] { useNativeOperations(module_, waves_, flushesFloats); });
    if (cores_) {
      inlineEverything(pipeline_, kernel_);
    } else {
      inlineAndPromoteLocals(pipeline_, kernel_);
    }
    if (waves_.threads <= kWarpSize) {
      // The lanes are in step, but LLVM would take a value that one stores for the one it loads.
      pipeline_.runOnEach("keep-lanes-in-step", keepLanesInStep);
    }
    pipeline_.runOnEach("lay-out-block", [&](auto& each) { layOutBlock(each, options_.block); });
    pipeline_.optimize("simplify", [&] { simplify(module_); });
    if (cores_) {
      pipeline_.run("pair-matrix-products", [&] { pairMatrixProducts(kernel_, cores_->cores()); });
    }
    pipeline_.expect(kFlatAddresses);
    pipeline_.run("flatten-pointers", [&] {
      memory_ = flattenPointers(kernel_);
      runLlvmPasses(module_, "instsimplify,early-cse");
    });
    pipeline_.expect(kNormalizedControlFlow);
    pipeline_.run("normalize-control-flow", [&] {
      normalizeControlFlow(kernel_);
      for (llvm::Function* function : definedFunctions(module_)) {
        askEachLaneAlone(*function);
      }
    });
    pipeline_.runOnEach("mark-polled-loads", [&](llvm::Function& function) {
      for (llvm::Instruction& each : llvm::instructions(function)) {
        if (each.isVolatile()) {
          uncachedLoads_.emplace_back(&each);
        }
      }
      markPolledLoads(function);
    });
    pipeline_.run("check-calls", [&] { checkCalls(kernel_); });
  }

  void chooseCores() {
    const bool takesWholeWave = waves_.target.waveSize > kWarpSize;
    if (!pipeline_.enabled("matrix-cores") || (takesWholeWave && !waves_.canSpread()) ||
        isRecursive(kernel_)) {
      expandMatrixProducts(module_);
      return;
    }
    chooseMatrixProducts(module_, cores_.emplace(waves_.target, options_.flushesHalves).cores());
    if (llvm::none_of(module_, isMatrixOperation)) {
      cores_.reset();
    } else if (takesWholeWave) {
      waves_.packing = Packing::Mirrored;
    }
  }

  void multiplyOnCores() {
    pipeline_.run("assume-whole-warps", [&] { assumeWholeWarps(kernel_); });
    pipeline_.abandon(kThreadIr);
    pipeline_.abandon(kNormalizedControlFlow);
    pipeline_.run("tile-matrix-products", [&] {
      const LaneAnalysis analysis(kernel_);
      LaneExchange exchange(*cores_, waves_, analysis);
      tileMatrixProducts(analysis, cores_->cores(), exchange);
      runLlvmPasses(kernel_, "early-cse,adce,lcssa");
    });
  }

  /// Chooses the packing. Afterwards the threads that are active at a synchronization are all that
  /// it needs, and no pass may change a branch.
  void keepThreadsTogether() {
    pipeline_.run("zip-barriers", [&] { zipBarriers(kernel_, waves_.threads); });
    if (waves_.packing == Packing::Pairs && waves_.canSpread() && spinsForOtherWarps(kernel_)) {
      waves_.packing = Packing::Apart;
    }
    pipeline_.abandon(kNormalizedControlFlow);
    std::optional<FunnelPlan> funnel;
    pipeline_.run("check-lanes", [&] {
      const LaneAnalysis analysis(kernel_);
      const bool inPairs = waves_.packing == Packing::Pairs;
      funnel = planFunnel(kernel_, analysis, waves_.threads,
                          inPairs ? WarpScheduling::InPairs : WarpScheduling::Apart);
      if (!funnel || !funnel->takesWarpOperations) {
        checkWarpOperations(kernel_, analysis);
      }
    });
    pipeline_.run("limit-spinning",
                  [&] { takesTickets_ = limitSpinning(kernel_, Patience::Endless); });
    for (const llvm::WeakVH& handle : uncachedLoads_) {
      if (auto* load = llvm::cast_or_null<llvm::LoadInst>(handle);
          load != nullptr && !load->isAtomic()) {
        load->setAtomic(llvm::AtomicOrdering::Monotonic);
      }
    }
    if (funnel) {
      pipeline_.run("funnel", [&] {
        scratchWords_ = funnelSynchronizations(kernel_, *funnel, waves_.threads, scratchWords_);
      });
    } else {
      pipeline_.run("finish-exits-first", [&] {
        normalizeLoops(module_);
        finishExitsFirst(kernel_);
      });
    }
  }

  /// Leaves no service, and of barriers only plain ones.
  void lowerRequests() {
    pipeline_.run("guard-stack", [&] {
      program_.stackBytes =
          guardStack(kernel_, memory_.localBytes) ? kStackBytes + memory_.localBytes : 0;
    });
    pipeline_.runOnEach("lower-heap", lowerHeap);
    pipeline_.runOnEach("lower-services",
                        [&](llvm::Function& function) { lowerServicesOf(function); });
    pipeline_.runOnEach("lower-wide-atomics", lowerWideAtomics);
    pipeline_.run("count-votes", [&] { countBarrierVotes(kernel_); });
    if (takesTickets_) {
      pipeline_.run("take-tickets", [&] {
        numberBlocksByTickets(kernel_, [&](llvm::IRBuilderBase& ir) { return waves_.thread(ir); });
      });
    }
  }

  void lowerServicesOf(llvm::Function& function) {
    if (&function != &kernel_) {
      endWavesAtTraps(function);
    }
    for (llvm::CallInst* sleep : callsTo(function, Intrinsic::Sleep)) {
      llvm::IRBuilder<> ir(sleep);
      native(ir, id::amdgcn_s_sleep, ir.getVoidTy(), {integer(ir, 32, 1)});
    }
    if (lowerServices(function, memory_, [&](llvm::IRBuilderBase& ir) {
          return native(ir, id::readsteadycounter, ir.getInt64Ty()) * options_.tickNanoseconds;
        })) {
      program_.prints = true;
      program_.stackBytes += memory_.hasCalls ? sizeof(gpu::Message::values) : 0;
    }
  }

  void lowerToHardware() {
    if (clearScratchWords(kernel_, waves_)) {
      program_.scratchBytes = llvm::alignTo(scratchWords_ * sizeof(uint32_t), 16);
    }
    program_.spillsShared =
        llvm::alignTo(options_.mostSharedBytes, 16) + program_.scratchBytes > amd::kMostLdsBytes;
    pipeline_.optimizeEach("choose-shuffles", [&](auto& each) { chooseShuffles(each, waves_); });
    pipeline_.runOnEach("lower-synchronizations",
                        [&](auto& each) { lowerSynchronizations(each, waves_); });
    pipeline_.runOnEach("lower-indices", [&](auto& each) { lowerIndices(each, waves_); });
    pipeline_.runOnEach("scope-atomics",
                        [&](auto& each) { scopeAtomics(each, thread_.ordersForSystem); });
    pipeline_.abandon(kThreadIr);
    pipeline_.abandon(kFlatAddresses);
    const MemoryPlan plan{memory_, thread_.staticSharedBytes, program_.spillsShared};
    pipeline_.runOnEach("place-accesses", [&](llvm::Function& function) {
      placeAccesses(function, plan);
      runLlvmPasses(function, "dce");
    });
    if (waves_.packing == Packing::Mirrored) {
      pipeline_.runOnEach("mirror-atomics", [&](auto& each) { mirrorAtomics(each, waves_); });
    }
    pipeline_.optimizeEach("pair-halves", pairHalves);
    program_.reports = readsLaunchWord(module_, offsetof(LaunchHeader, report));
    program_.usesCounters = readsLaunchWord(module_, offsetof(LaunchHeader, counters));
    program_.usesHeap = readsLaunchWord(module_, offsetof(LaunchHeader, heap));
    pipeline_.run("make-kernel", [&] {
      dismissSpareLanes(kernel_, waves_);
      machine_.adopt(module_);
      makeKernel(kernel_);
      machine_.describe(module_, waves_);
    });
    pipeline_.optimizeEach("unroll-loops", unrollLoops);
    pipeline_.optimize("optimize", [&] { machine_.optimize(module_); });
    pipeline_.optimizeEach("hoist-bases", hoistBases);
    pipeline_.optimizeEach("index-frames", indexFrames);
    // Pairs of the sums of different tiles would keep all tiles in registers at once.
    if (!cores_) {
      pipeline_.optimize("pair-floats", [&] { machine_.pairFloats(module_); });
    }
    pipeline_.optimize("merge-accesses", [&] { machine_.mergeAccesses(module_); });
    pipeline_.optimizeEach("join-halves", joinHalves);
    // This target cannot compile the usual veil.
    pipeline_.runOnEach("settle-flushes",
                        [](auto& each) { keepSelectsExact(each, id::canonicalize); });
    validate(module_, "the back end's own passes");
  }

  const amd::CompileOptions& options_;
  Waves waves_;
  Machine machine_;
  llvm::LLVMContext context_;
  ThreadModule thread_;
  llvm::Module& module_;
  llvm::Function& kernel_;  // until makeKernel()
  Pipeline pipeline_;
  MemoryUse memory_;
  std::optional<MatrixInstructions> cores_;  // if the kernel uses them
  /// Of .cg. They become atomic only after the analyses, which would take them for polls.
  llvm::SmallVector<llvm::WeakVH> uncachedLoads_;
  bool takesTickets_ = false;
  uint32_t scratchWords_ = kFirstFreeWord;
  amd::Program program_;
};

CompiledKernel compileCodeObject(const Job& job) {
  const auto options = decode<amd::CompileOptions>(job.options);
  const Target* target = amd::findTarget(options.target);
  if (target == nullptr) {
    fail(Status::NotSupported, "there is no target called {}.", options.target);
  }
  try {
    return CodeObjectCompilation(job, options, *target).run();
  } catch (const Refusal& refusal) {
    fail(Status::UnsupportedPtx, "it cannot run on {}, because {}.", target->name, refusal.what());
  }
}

}  // namespace
}  // namespace anywarp::compiler::amdgpu

namespace anywarp::compiler {

const BackEnd kAmdgpuBackEnd{amd::kBackend, amdgpu::compileCodeObject, amdgpu::lonePasses};

}  // namespace anywarp::compiler
