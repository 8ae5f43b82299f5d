#include "compiler/spirv/backend.h"

#include "compiler/gpu/check_alignment.h"
#include "compiler/gpu/coherence.h"
#include "compiler/gpu/expand_bulk_copies.h"
#include "compiler/gpu/inline_everything.h"
#include "compiler/gpu/loop_divisions.h"
#include "compiler/gpu/lower_clusters.h"
#include "compiler/gpu/lower_services.h"
#include "compiler/gpu/lower_wide_atomics.h"
#include "compiler/gpu/matrix/choose_products.h"
#include "compiler/gpu/matrix/pair_products.h"
#include "compiler/gpu/matrix/tile_products.h"
#include "compiler/gpu/resolve_spaces.h"
#include "compiler/gpu/soft/soften_doubles.h"
#include "compiler/gpu/sync/check_convergence.h"
#include "compiler/gpu/sync/funnel.h"
#include "compiler/gpu/sync/keep_lanes_in_step.h"
#include "compiler/gpu/sync/limit_spinning.h"
#include "compiler/gpu/sync/zip_barriers.h"
#include "compiler/gpu/texture/lower_textures.h"
#include "compiler/ir/llvm_passes.h"
#include "compiler/passes/expand_matrix_products.h"
#include "compiler/passes/flush_mode.h"
#include "compiler/passes/normalize_control_flow.h"
#include "compiler/passes/polling.h"
#include "compiler/passes/simplify.h"
#include "compiler/spirv/emit/emit.h"
#include "compiler/spirv/lone_passes.h"
#include "compiler/spirv/lower/arithmetic.h"
#include "compiler/spirv/lower/atomics.h"
#include "compiler/spirv/lower/clock.h"
#include "compiler/spirv/lower/cooperative_matrices.h"
#include "compiler/spirv/lower/indices.h"
#include "compiler/spirv/lower/launch_words.h"
#include "compiler/spirv/lower/limit_size.h"
#include "compiler/spirv/lower/merge_guarded_loads.h"
#include "compiler/spirv/lower/narrow_barriers.h"
#include "compiler/spirv/lower/native_operations.h"
#include "compiler/spirv/lower/pack_halves.h"
#include "compiler/spirv/lower/shared_memory.h"
#include "compiler/spirv/lower/synchronizations.h"
#include "compiler/spirv/quirks/lavapipe.h"
#include "support/bytes.h"

namespace anywarp::compiler::spirv {
namespace {

class ShaderCompilation {
 public:
  explicit ShaderCompilation(const Job& job)
      : job_(job),
        options_(decode<vulkan::CompileOptions>(job.options)),
        traits_(options_.traits),
        threads_(options_.block[0] * options_.block[1] * options_.block[2]),
        thread_(job.lower(context_, Scrutiny::None)),
        kernel_(*thread_.kernel),
        pipeline_(*thread_.module, job.passes) {}

  CompiledKernel run() {
    prepare();
    makeInvocationCode();
    if (accessesSharedMemory(kernel_)) {
      // How much shared memory there is only shows at the launch.
      const std::unique_ptr<llvm::Module> copy = llvm::CloneModule(*thread_.module);
      program_.spilled = finish(*copy, true);
    }
    program_.resident = finish(*thread_.module, false);
    program_.invocations = workgroup_.invocations();
    program_.variables = memory_.variables;
    program_.needsSubgroups = workgroup_.hasWarps;
    return {.code = encode(program_),
            .engine = vulkan::kBackend,
            .staticSharedBytes = thread_.staticSharedBytes,
            .localBytes = memory_.localBytes};
  }

 private:
  bool flushesFloats() const {
    // Arithmetic in integers would not be flushed.
    return thread_.onlyFlushes && traits_.canFlushFloats && !needsSoftFma(traits_, 32) &&
           pipeline_.enabled("flush-mode");
  }

  /// Leaves one function of thread IR, with integers for addresses and normalized control flow.
  void prepare() {
    llvm::Module& module = *thread_.module;
    const MatrixCores cores = matrixCoresOf(traits_, threads_);
    pipeline_.expect(kThreadIr);
    pipeline_.run("lower", [] {});
    pipeline_.run("choose-matrix-products", [&] {
      keepsLoops_ = traits_.lavapipe && rollManyMatrixProducts(module);
      chooseMatrixProducts(module, cores);
    });
    const bool usesCores = llvm::any_of(module, isMatrixOperation);
    pipeline_.runOnEach("lower-clusters", lowerClusters);
    pipeline_.runOnEach("expand-bulk-copies", expandBulkCopies);
    module.setDataLayout(kGpuDataLayout);
    pipeline_.runOnEach("lower-textures", lowerTextures);
    pipeline_.runOnEach("separate-read-only-loads", separateReadOnlyLoads);
    if (flushesFloats()) {
      assumeFlushingProcessor(module);
    }
    promoteRegisters(pipeline_);
    pipeline_.optimize("native-operations",
                       [&] { useNativeOperations(module, traits_, flushesFloats()); });
    pipeline_.run("loosen-fma", [&] { loosenFma(module, traits_); });
    limitSize(kernel_, traits_);
    inlineEverything(pipeline_, kernel_);
    if (threads_ <= kWarpSize && traits_.subgroupSize < traits_.warpWidth) {
      pipeline_.run("keep-lanes-in-step", [&] { keepLanesInStep(kernel_); });
    }
    pipeline_.run("lay-out-block", [&] { workgroup_ = layOutBlock(kernel_, options_); });
    pipeline_.optimize("simplify", [&] {
      mergeGuardedLoads(kernel_);
      simplify(module);
    });
    if (usesCores) {
      pipeline_.run("pair-matrix-products", [&] { pairMatrixProducts(kernel_, cores); });
    }
    pipeline_.expect(kFlatAddresses);
    pipeline_.run("flatten-pointers", [&] {
      memory_ = flattenPointers(kernel_);
      runLlvmPasses(kernel_, "instsimplify,early-cse");
    });
    pipeline_.expect(kNormalizedControlFlow);
    pipeline_.run("normalize-control-flow", [&] {
      dismissPadding(kernel_, workgroup_, threads_);
      normalizeControlFlow(kernel_);
      askEachLaneAlone(kernel_);
    });
    pipeline_.run("mark-polled-loads", [&] { markPolledLoads(kernel_); });
    pipeline_.expect(kExpandedMatrixProducts);
    if (usesCores) {
      pipeline_.run("tile-matrix-products", [&] {
        scratchWords_ = tileMatrixProducts(kernel_, cores, cooperativeMatrices(), scratchWords_);
      });
    }
  }

  void checkLanes() {
    const LaneAnalysis analysis(kernel_);
    // Lavapipe runs one subgroup until it comes to a barrier.
    const bool sideBySide = !traits_.lavapipe && traits_.subgroupSize >= traits_.warpWidth;
    funnel_ = planFunnel(kernel_, analysis, threads_,
                         sideBySide ? WarpScheduling::SideBySide : WarpScheduling::InTurns);
    if (!funnel_ || !funnel_->takesWarpOperations) {
      checkWarpOperations(kernel_, analysis);
    }
  }

  /// Leaves shader IR, but for synchronizations, shared memory and launch words.
  void makeInvocationCode() {
    llvm::Module& module = *thread_.module;
    bool takesTickets = false;
    pipeline_.run("zip-barriers", [&] { zipBarriers(kernel_, threads_); });
    pipeline_.abandon(kNormalizedControlFlow);
    pipeline_.run("check-lanes", [&] { checkLanes(); });
    pipeline_.run("limit-spinning", [&] {
      const bool slow = (traits_.hardware && !traits_.lavapipe) || funnel_;
      takesTickets = limitSpinning(kernel_, slow ? Patience::Short : Patience::Long);
    });
    pipeline_.run("check-alignment", [&] { program_.alignmentMasks = checkAlignment(kernel_); });
    if (funnel_) {
      pipeline_.run("funnel", [&] {
        scratchWords_ = funnelSynchronizations(kernel_, *funnel_, threads_, scratchWords_);
      });
    }
    pipeline_.run("lower-services", [&] {
      program_.prints = lowerServices(
          kernel_, memory_, [&](llvm::IRBuilderBase& ir) { return readClock(ir, traits_); });
    });
    pipeline_.run("lower-wide-atomics", [&] { lowerWideAtomics(kernel_); });
    pipeline_.run("check-barriers", [&] {
      normalizeLoops(module);
      checkBarriers(kernel_);
    });
    pipeline_.run("lower-indices",
                  [&] { lowerIndices(kernel_, workgroup_, traits_, takesTickets); });
    pipeline_.optimize(
        "clean-up", [&] { runLlvmPasses(kernel_, "early-cse,instcombine<no-verify-fixpoint>"); });
    pipeline_.run("settle-flushes", [&] { settleFlushes(kernel_); });
    pipeline_.expect(kResolvedSpaces);
    pipeline_.run("resolve-spaces",
                  [&] { resolveSpaces(kernel_, memory_, traits_.scattersMemory); });
    pipeline_.run("loop-divisions", [&] { loopDivisions(kernel_); });
  }

  vulkan::Shader finish(llvm::Module& module, bool spilled) const {
    PassOptions passes = job_.passes;
    passes.dump = spilled ? "" : passes.dump;
    Pipeline pipeline(module, passes);
    pipeline.expect(kFlatAddresses);
    pipeline.expect(kResolvedSpaces);
    llvm::Function& kernel = *definedFunctions(module).front();
    vulkan::Shader shader;
    Constructs constructs;
    if (spilled) {
      spillSharedMemory(kernel);
    }
    pipeline.run("lower-atomics", [&] { lowerAtomics(kernel, traits_); });
    pipeline.run("index-shared-memory", [&] { indexSharedMemory(kernel); });
    if (!traits_.doubles) {
      pipeline.run("soften-doubles", [&] { softenDoubles(kernel); });
    }
    pipeline.run("lower-arithmetic", [&] {
      runLlvmPasses(kernel, "instsimplify,early-cse");
      lowerArithmetic(kernel, traits_);
    });
    pipeline.run("pack-halves", [&] { packHalves(kernel); });
    pipeline.run("structurize", [&] {
      normalizeLoops(module);
      constructs =
          structurize(kernel, [&](const auto& call) { return needsWorkgroup(call, traits_); });
    });
    if (traits_.lavapipe) {
      pipeline.run("hide-uniform-addresses", [&] { hideUniformAddresses(kernel); });
    }
    if (traits_.lavapipe && traits_.subgroupSize > 8) {
      pipeline.run("hide-joined-halves", [&] { hideJoinedHalves(kernel); });
    }
    pipeline.run("lower-synchronizations", [&] {
      shader.scratchBytes = lowerSynchronizations(kernel, workgroup_, traits_, scratchWords_);
      lowerArithmetic(kernel, traits_);
      runLlvmPasses(kernel, "instsimplify,dce");
    });
    pipeline.run("narrow-barriers", [&] { narrowBarriers(kernel); });
    pipeline.expect(kShaderIr);
    pipeline.run("place-launch-words", [&] { placeLaunchWords(kernel, traits_, shader); });
    validate(module, "the back end's own passes");
    const ShaderShape shape{workgroup_,          static_cast<uint32_t>(shader.pushedWords.size()),
                            shader.scratchBytes, memory_.localBytes,
                            flushesFloats(),     keepsLoops_};
    shader.spirv = Emitter(traits_, shape).emit(kernel, constructs);
    return shader;
  }

  const Job& job_;
  const vulkan::CompileOptions options_;
  const Traits& traits_;
  const uint32_t threads_;
  llvm::LLVMContext context_;
  ThreadModule thread_;
  llvm::Function& kernel_;
  Pipeline pipeline_;
  Workgroup workgroup_;
  MemoryUse memory_;
  std::optional<FunnelPlan> funnel_;
  uint32_t scratchWords_ = kFirstFreeWord;
  bool keepsLoops_ = false;
  vulkan::Program program_;
};

CompiledKernel compileShader(const Job& job) {
  try {
    return ShaderCompilation(job).run();
  } catch (const Refusal& refusal) {
    fail(Status::UnsupportedPtx, "it cannot run on Vulkan, because {}.", refusal.what());
  }
}

}  // namespace
}  // namespace anywarp::compiler::spirv

namespace anywarp::compiler {

const BackEnd kSpirvBackEnd{vulkan::kBackend, spirv::compileShader, spirv::lonePasses};

}  // namespace anywarp::compiler
