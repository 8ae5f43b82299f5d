#include "compiler/cpu/backend.h"

#include "compiler/check/insert_checks.h"
#include "compiler/check/watch_locals.h"
#include "compiler/cpu/block_context.h"
#include "compiler/cpu/draft/outline_vectors.h"
#include "compiler/cpu/emit_object.h"
#include "compiler/cpu/lockstep.h"
#include "compiler/cpu/lone_passes.h"
#include "compiler/cpu/matrix/block_products.h"
#include "compiler/cpu/matrix/join_products.h"
#include "compiler/cpu/memory/flatten_addresses.h"
#include "compiler/cpu/memory/place_locals.h"
#include "compiler/cpu/memory/plain_fetches.h"
#include "compiler/cpu/resume/block_loop.h"
#include "compiler/cpu/resume/make_resumable.h"
#include "compiler/cpu/resume/resume_lanes.h"
#include "compiler/cpu/thread_form.h"
#include "compiler/cpu/tune/copy_full_loops.h"
#include "compiler/cpu/tune/loop_over_blocks.h"
#include "compiler/cpu/tune/prefetch.h"
#include "compiler/cpu/tune/readers_first.h"
#include "compiler/cpu/tune/sink_to_rare.h"
#include "compiler/cpu/tune/step_together.h"
#include "compiler/cpu/vectorize/specialize_layout.h"
#include "compiler/cpu/vectorize/speculate_shapes.h"
#include "compiler/cpu/vectorize/vectorize.h"
#include "compiler/cpu/x86/legalize_masks.h"
#include "compiler/cpu/x86/narrow_indices.h"
#include "compiler/cpu/x86/stored_shuffles.h"
#include "compiler/ir/llvm_passes.h"
#include "compiler/ir/operation.h"
#include "compiler/passes/block_interaction.h"
#include "compiler/passes/expand_matrix_products.h"
#include "compiler/passes/flush_mode.h"
#include "compiler/passes/forward_progress.h"
#include "compiler/passes/inline_calls.h"
#include "compiler/passes/normalize_control_flow.h"
#include "compiler/passes/polling.h"
#include "compiler/passes/simplify.h"
#include "compiler/passes/specialize_launch.h"
#include "compiler/passes/synchronization.h"
#include "compiler/passes/trace_locals.h"
#include "support/bytes.h"

namespace anywarp::compiler {
namespace {

using llvm::Function;

constexpr NativeOperation kInlineFilters{
    kInlinesFilters, [](const Exprs& in) { return integer(in[0].builder(), 1, 1); }};

/// One run of a kernel through the passes, for one engine.
class Compilation {
 public:
  Compilation(const Job& job, const Target& target, Scrutiny scrutiny)
      : thread_(job.lower(context_, scrutiny)),
        module_(*thread_.module),
        pipeline_(module_, job.passes),
        target_(target),
        entry_(thread_.kernel) {
    descriptor_.clusterAddresses = thread_.clusterAddresses;
    pipeline_.expect(kThreadIr);
    pipeline_.run("lower", [] {});
    pipeline_.expect(kExpandedMatrixProducts);
    for (const Function& function : module_) {
      if (const auto product = matrixProductOf(function)) {
        products_.try_emplace(expandedNameOf(*product), *product);
      }
    }
    pipeline_.run("expand-matrix-products", [&] { expandMatrixProducts(module_); });
  }

  /// Returns why the kernel cannot run as warps, if it cannot.
  std::optional<std::string> makeWarpCode(const cpu::WarpLayout& layout, const KnownLaunch& known) {
    pipeline_.optimize("native-operations", [&] { leaveOperationsToTarget(); });
    pipeline_.optimize("inline-filters", [&] { replaceOperations(module_, kInlineFilters); });
    if (thread_.onlyFlushes && pipeline_.enabled("flush-mode")) {
      assumeFlushingProcessor(module_);
      descriptor_.flushes = 1;
    }
    if (pipeline_.enabled("block-products") || pipeline_.enabled("join-products")) {
      keepBlockProducts(module_, products_, target_);
    }
    if (pipeline_.enabled("plain-fetches")) {
      keepPlainFetches(module_);
    }
    promoteAndInline(pipeline_, *entry_);
    pipeline_.runOnEach("specialize-layout",
                        [&](Function& function) { specializeLayout(function, layout); });
    pipeline_.optimize("simplify", [&] { simplify(module_); });
    pipeline_.optimize("join-products", [&] { joinSplitProducts(module_, products_); });
    pipeline_.optimize("plain-fetches", [&] {
      if (loadPlainFetches(module_)) {
        simplify(module_);
      }
    });
    if (!known.isEmpty()) {
      pipeline_.optimize("specialize-launch", [&] {
        assumed_ = specializeLaunch(*entry_, known);
        simplify(module_);
      });
    }
    pipeline_.runOnEach("place-locals", [&](Function& function) {
      const uint32_t bytes = placeLocals(function, pipeline_.enabled("interleave-locals"));
      descriptor_.localBytes += &function == entry_ ? bytes : 0;
    });
    prepareAddressesAndControlFlow();

    if (!llvm::all_of(definedFunctions(module_),
                      [&](Function* each) { return runsAsWarp(*each); })) {
      return "a recursive function waits for other threads, polls or exits";
    }

    Analyses analyses = analyzeLanes();
    if (pipeline_.enabled("specialize-launch")) {
      openFields_ = steeringFields(*entry_);
      gainsFromSpecializing_ = gainsFromSpecializing(*entry_, *analyses[entry_]);
    }
    const uint32_t unrolledWarps = warpsToUnroll(*analyses[entry_]);
    pipeline_.optimize("speculate-shapes", [&] { speculate(analyses); });
    pipeline_.optimize("prefetch", [&] {
      if (addPrefetches(*entry_, *analyses[entry_])) {
        analyses[entry_] = analyze(*entry_);
      }
    });
    // Only the scheduler keeps the blocks of a cluster together.
    const bool scheduled = thread_.clusterAddresses || needsScheduler(*entry_) ||
                           !fitsBlockLoops(*entry_) || !pipeline_.enabled("block-loops");
    if (!scheduled) {
      pipeline_.optimize("readers-first",
                         [&] { keepIfAffordable(letReadersGoFirst(*entry_, *analyses[entry_])); });
      pipeline_.optimize("step-together",
                         [&] { keepIfAffordable(stepThroughGridTogether(*entry_)); });
    }
    useTarget(module_, target_);
    const BailoutPlan bailouts = planBailouts(*analyses[entry_]);
    leaveThreadIr();
    pipeline_.run("vectorize", [&] {
      entry_ = vectorize(
          pipeline_, *entry_, std::move(analyses), target_,
          {.fullWarps = layout.fullWarps, .deviceSchedules = scheduled, .bailouts = &bailouts});
    });
    pipeline_.runOnEach("lower-block-intrinsics", lowerBlockIntrinsics);
    runLlvm("clean-up", "instsimplify,simplifycfg,early-cse,adce");
    uint32_t frameBytes = kFrameHeaderBytes + descriptor_.localBytes * kWarpSize;
    pipeline_.optimize("block-products", [&] {
      frameBytes = multiplyInBlocks(module_, products_, target_,
                                    pipeline_.enabled("small-products"), frameBytes);
    });
    pipeline_.optimizeEach("copy-full-loops", copyFullLoops);

    ResumableKernel resumable;
    pipeline_.expect(kHostCode);
    pipeline_.run("make-resumable", [&] {
      resumable = makeResumable(pipeline_, *entry_, frameBytes,
                                !scheduled && pipeline_.enabled("common-values"));
    });
    resumable.mayBailOut = bailouts.mayBailOut();
    pipeline_.run("make-entry", [&] {
      entry_ = scheduled
                   ? makeWarpEntry(resumable)
                   : makeBlockEntry(pipeline_, resumable, target_.vectorBytes(), unrolledWarps);
    });
    if (unrolledWarps != 0) {
      runLlvm("unroll-warps", "sroa<preserve-cfg>,sccp,instsimplify,simplifycfg,early-cse,adce");
    }
    mayRunSeveral_ = !scheduled && !resumable.mayBailOut && descriptor_.ordered == 0;
    descriptor_.frameBytes = resumable.frameBytes;
    descriptor_.form = scheduled ? cpu::KernelForm::Warp : cpu::KernelForm::Block;
    return std::nullopt;
  }

  /// Code that stands in for warp code keeps its lanes in step as that would.
  void makeThreadCode(bool checked, bool standsInForWarps) {
    CheckTable checks{.sharedVariables = thread_.sharedVariables,
                      .dynamicSharedOffset = thread_.dynamicSharedOffset};
    if (checked) {
      pipeline_.runOnEach("watch-locals",
                          [&](Function& function) { watchLocals(function, checks); });
    }
    promoteAndInline(pipeline_, *entry_);
    if (!checked) {  // it merges accesses that have lines of their own
      pipeline_.optimize("simplify", [&] { simplify(module_); });
    }
    for (Function* function : definedFunctions(module_)) {
      for (const llvm::AllocaInst* local : localVariables(*function)) {
        descriptor_.localBytes += *local->getAllocationSize(module_.getDataLayout());
      }
    }
    prepareAddressesAndControlFlow();
    if (!standsInForWarps) {
      pipeline_.runOnEach("take-turns", takeTurnsAtVolatileAccesses);
    }
    leaveThreadIr();
    if (standsInForWarps) {
      pipeline_.runOnEach("lockstep", [](Function& function) {
        accessInLockstep(function);
        flattenAddresses(function);
      });
    }
    if (checked) {
      pipeline_.runOnEach("insert-checks", [&](Function& function) {
        insertChecks(function, checks);
        flattenAddresses(function);
      });
      checks_ = encode(checks);
    }
    pipeline_.expect(kHostCode);
    pipeline_.run("thread-form", [&] {
      useTarget(module_, target_);
      entry_ = makeThreadForm(*entry_);
    });
    descriptor_.form = cpu::KernelForm::Thread;
  }

  CompiledKernel finish(Drafting drafting) {
    validate(module_, "the back end's own passes");
    const bool isDraft =
        drafting == Drafting::Always || (drafting == Drafting::IfLarge && deservesDraft(module_));
    if (!isDraft) {
      polish();
    }
    Function* resume = nullptr;
    if (resumedLane_) {
      validate(*resumedLane_, "resume-lanes");
      pipeline_.run("link-lanes",
                    [&] { resume = linkResumedLane(module_, std::move(resumedLane_)); });
    }
    pipeline_.runOnEach("settle-flushes", [](Function& function) {
      settleFlushes(function);
      keepSelectsExact(function);
    });
    exportKernel(*entry_, resume, descriptor_);
    llvm::SmallVector<Function*> outlined;
    if (isDraft) {
      pipeline_.run("outline-vectors", [&] { outlined = outlineVectors(module_); });
    }
    pipeline_.runOnEach("fill-stored-shuffles", fillStoredShuffles);
    return {.code = emitSharedObject(pipeline_, target_, outlined),
            .engine = descriptor_.form == cpu::KernelForm::Thread ? "thread" : "warp",
            .staticSharedBytes = thread_.staticSharedBytes,
            .localBytes = descriptor_.localBytes,
            .checks = checks_,
            .isDraft = isDraft,
            .assumed = assumed_,
            .openFields = openFields_,
            .gainsFromSpecializing = gainsFromSpecializing_};
  }

 private:
  /// What a draft goes without.
  void polish() {
    if (mayRunSeveral_) {
      pipeline_.optimize("loop-over-blocks", [&] {
        loopOverBlocks(*entry_);
        descriptor_.runsSeveral = 1;
      });
    }
    runLlvm("optimize",
            "sroa<preserve-cfg>,instcombine<no-verify-fixpoint>,simplifycfg,loop-mssa(licm),early-"
            "cse,adce");
    pipeline_.optimizeEach("sink-to-rare", sinkIntoRareBlocks);
    if (!target_.hasMaskRegisters()) {
      pipeline_.optimizeEach("plain-accesses", avoidMaskedAccesses);
      pipeline_.optimizeEach("mask-words", carryMasksAsWords);
    }
    pipeline_.optimizeEach("narrow-indices", keepIndicesNarrow);
  }

  void runLlvm(OptionalPassName name, llvm::StringRef passes) {
    pipeline_.optimize(name, [&] { runLlvmPasses(module_, passes, &target_.machine()); });
  }

  void leaveOperationsToTarget() {
    for (Function* function : definedFunctions(module_)) {
      llvm::StringRef name = function->getName();
      if (name.consume_front(kOperationPrefix) && target_.hasNative(name)) {
        function->deleteBody();
        function->setAttributes({});
        function->setDoesNotAccessMemory();
        function->setDoesNotThrow();
        function->setWillReturn();
        function->setSpeculatable();
      }
    }
  }

  void prepareAddressesAndControlFlow() {
    descriptor_.ordered = blocksMayInteract(*entry_);
    pipeline_.expect(kFlatAddresses);
    pipeline_.runOnEach("flatten-addresses", flattenAddresses);
    runLlvmPasses(module_, "instsimplify,early-cse");
    pipeline_.expect(kNormalizedControlFlow);
    pipeline_.run("normalize-control-flow", [&] { normalizeControlFlow(*entry_); });
    pipeline_.runOnEach("mark-polled-loads", markPolledLoads);
    pipeline_.runOnEach("insert-yields", insertYields);
    for (Function* function : definedFunctions(module_)) {
      descriptor_.polls |= !callsTo(*function, Intrinsic::Yield).empty();
    }
    descriptor_.recursive = isRecursive(*entry_);
  }

  std::unique_ptr<LaneAnalysis> analyze(Function& function) const {
    return std::make_unique<LaneAnalysis>(function, pipeline_.enabled("strides"));
  }

  Analyses analyzeLanes() {
    Analyses analyses;
    pipeline_.runOnEach("analyze-lanes",
                        [&](Function& function) { analyses[&function] = analyze(function); });
    return analyses;
  }

  void speculate(Analyses& analyses) {
    bool changed = false;
    for (const auto& [function, analysis] : analyses) {
      changed |= speculateOnShapes(*function, *analysis);
    }
    if (changed) {
      normalizeLoops(module_);
      analyses = analyzeLanes();
    }
  }

  /// 0 unless each warp of a block deserves code of its own.
  uint32_t warpsToUnroll(const LaneAnalysis& analysis) const {
    constexpr uint32_t kMostWarps = 4;
    constexpr uint32_t kMostInstructions = 6000;
    const auto [x, y, z] = assumed_.block;
    const uint32_t warps = llvm::divideCeil(x * y * z, kWarpSize);
    return warps <= kMostWarps && warps * entry_->getInstructionCount() <= kMostInstructions &&
                   pipeline_.enabled("unroll-warps") && hasFixedMasks(*entry_, analysis)
               ? warps
               : 0;
  }

  void keepIfAffordable(llvm::ArrayRef<llvm::CallInst*> yields) {
    if (!yields.empty() && !fitsBlockLoops(*entry_)) {
      llvm::for_each(yields, [](llvm::CallInst* yield) { yield->eraseFromParent(); });
    }
  }

  /// Only the kernel itself can be suspended or bail out. All that synchronizes has been inlined
  /// into it, unless it is recursive, or an operation, which counts as one instruction.
  bool runsAsWarp(const Function& function) const {
    return &function == entry_ || function.getName().starts_with(kOperationPrefix) ||
           llvm::none_of(llvm::instructions(function), [](const llvm::Instruction& instruction) {
             return suspends(instruction) || synchronizationOf(instruction) ||
                    intrinsicOf(instruction) == Intrinsic::Exit;
           });
  }

  BailoutPlan planBailouts(const LaneAnalysis& analysis) {
    std::vector<Wait> waits = findWaitsAtSynchronizations(*entry_, analysis);
    // In a kernel that does not poll, a Yield is an optimization's.
    if (descriptor_.polls != 0) {
      llvm::append_range(waits, findWaitsInLoops(*entry_, analysis));
    }
    BailoutPlan plan(analysis, std::move(waits));
    if (plan.mayBailOut()) {
      pipeline_.run("resume-lanes",
                    [&] { resumedLane_ = makeResumedLane(*entry_, plan, target_); });
    }
    return plan;
  }

  void leaveThreadIr() {
    for (const Form* form : {&kThreadIr, &kFlatAddresses, &kNormalizedControlFlow}) {
      pipeline_.abandon(*form);
    }
  }

  llvm::LLVMContext context_;
  ThreadModule thread_;
  llvm::Module& module_;
  Pipeline pipeline_;
  const Target& target_;
  Function* entry_;
  std::unique_ptr<llvm::Module> resumedLane_;  // if a warp may bail out
  cpu::KernelDescriptor descriptor_{};
  ExpandedProducts products_;
  std::string checks_;
  bool mayRunSeveral_ = false;
  KnownLaunch assumed_;
  std::vector<ParameterField> openFields_;
  bool gainsFromSpecializing_ = false;
};

CompiledKernel compileForCpu(const Job& job) {
  const auto options = decode<cpu::CompileOptions>(job.options);
  const std::unique_ptr<Target> target = makeTarget(options.processor);
  std::string fallbackReason;
  if (options.engine != EngineChoice::Thread) {
    Compilation warps(job, *target, Scrutiny::None);
    const auto obstacle = warps.makeWarpCode(options.layout, job.known);
    if (!obstacle) {
      return warps.finish(job.drafting);
    }
    if (options.engine == EngineChoice::Warp) {
      fail(Status::UnsupportedPtx,
           "it cannot run on the warp engine, because {}. Run it without --engine warp.",
           *obstacle);
    }
    fallbackReason = *obstacle;
  }
  Compilation threads(job, *target, options.checked ? Scrutiny::Checks : Scrutiny::Debugger);
  threads.makeThreadCode(options.checked, !fallbackReason.empty());
  CompiledKernel kernel = threads.finish(Drafting::Never);
  kernel.fallbackReason = fallbackReason;
  return kernel;
}

}  // namespace

const BackEnd kCpuBackEnd{cpu::kBackend, compileForCpu, loneCpuPasses};

}  // namespace anywarp::compiler
