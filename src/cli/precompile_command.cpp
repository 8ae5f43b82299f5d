#include <algorithm>
#include <atomic>
#include <cstdio>
#include <mutex>
#include <sstream>

#include "cli/commands.h"
#include "cli/progress_bar.h"
#include "compilation/kernel_cache.h"
#include "compilation/kernel_compiler.h"
#include "compilation/progress.h"
#include "device/registry/choice.h"
#include "inspect/device_code.h"
#include "inspect/program_files.h"
#include "support/bytes.h"
#include "support/demangle.h"
#include "support/settings.h"

namespace anywarp::cli {
namespace {

/// With more kernels than this, each is compiled only for its likeliest block.
constexpr size_t kFewKernels = 100;

Dim3 parseBlockSize(const std::string& text) {
  Dim3 size;
  std::istringstream fields(text + ",");
  for (uint32_t* axis : {&size.x, &size.y, &size.z}) {
    if (char comma = 0; fields.peek() != EOF && (!(fields >> *axis >> comma) || comma != ',')) {
      *axis = 0;
    }
  }
  if (fields.peek() != EOF || std::max({size.x, size.y, size.z}) > 1024 ||
      size.count() - 1 >= 1024) {
    fail(Status::InvalidSetting, "'{}' is not a block size, such as 256 or 16,16.", text);
  }
  return size;
}

/// One of each common family, the likeliest first. The kernel's code depends only on the family.
std::vector<Dim3> likelyBlocks(const ptx::KernelSignature& signature,
                               const ptx::KernelSource& source) {
  if (const std::vector<uint32_t>& size = signature.requiredBlockSize; !size.empty()) {
    return {{size[0], size[1], size[2]}};
  }
  const auto reads = [&](std::string_view name) {
    return std::ranges::any_of(source.pieces, [&](const ptx::SourcePiece& piece) {
      return piece.text.find(name) != std::string::npos;
    });
  };
  std::vector<Dim3> blocks;
  if (reads("%tid.y")) {
    blocks = {{32, 8}, {16, 16}, {64, 4}, {8, 8}};
  }
  if (reads("%tid.z")) {
    blocks.insert(blocks.end(), {{8, 8, 8}, {32, 4, 2}, {16, 4, 4}});
  }
  blocks.insert(blocks.end(), {{256}, {1}});
  return blocks;
}

/// A module's PTX, which is held from its first kernel to its last.
class OpenModule {
 public:
  explicit OpenModule(inspect::DeviceModule module) : module_(std::move(module)) {}

  std::shared_ptr<const ptx::Program> program() {
    const std::scoped_lock lock(mutex_);
    return program_ ? program_ : program_ = std::make_shared<ptx::Program>(module_.read());
  }

  void close() {
    const std::scoped_lock lock(mutex_);
    program_ = nullptr;
  }

  uint64_t weight() const { return module_.weight(); }

  std::vector<uint32_t> chosen;
  std::atomic<size_t> finished;

 private:
  inspect::DeviceModule module_;
  std::mutex mutex_;
  std::shared_ptr<const ptx::Program> program_;
};

class Precompiler {
 public:
  explicit Precompiler(const PrecompileRequest& request) : filter_(request.kernel) {
    std::ranges::transform(request.blocks, std::back_inserter(blocks_), parseBlockSize);
  }

  void listKernels(const inspect::ProgramFiles& files) {
    std::vector<uint64_t> weights;
    for (const inspect::ProgramFile& file : files.files) {
      for (auto& module : file.needsRealDriver ? std::vector<inspect::DeviceModule>()
                                               : deviceModulesOf(file.binary)) {
        weights.push_back(modules_.emplace_back(std::move(module)).weight());
      }
    }
    forEachInParallel(weights, workingThreads(), progressBar("listing kernels"),
                      [&](size_t index) { countingFailure([&] { choose(modules_[index]); }); });
    for (OpenModule& module : modules_) {
      for (const uint32_t kernel : module.chosen) {
        kernels_.emplace_back(&module, kernel);
      }
    }
  }

  void compileKernels(const Device& device) {
    forEachInParallel(std::vector<uint64_t>(kernels_.size(), 1), workingThreads(),
                      progressBar(formatted("compiling {} kernels", kernels_.size())),
                      [&](size_t index) {
                        const auto [module, kernel] = kernels_[index];
                        countingFailure([&] { compile(device, *module->program(), kernel); });
                        if (++module->finished == module->chosen.size()) {
                          module->close();
                        }
                      });
  }

  size_t kernels() const { return kernels_.size(); }
  size_t compiled() const { return compiled_; }
  size_t failures() const { return failures_; }
  uint64_t codeBytes() const { return codeBytes_; }

 private:
  void countingFailure(auto action) {
    constexpr size_t kMostShown = 20;
    try {
      action();
    } catch (const Error& error) {
      if (failures_++ < kMostShown) {
        logLine(LogLevel::Error, "{}", error.what());
      }
    }
  }

  void choose(OpenModule& module) const {
    const std::shared_ptr<const ptx::Program> program = module.program();
    module.close();
    for (uint32_t kernel = 0; kernel < program->kernelCount(); ++kernel) {
      if (filter_.empty() ||
          demangled(program->kernelName(kernel)).find(filter_) != std::string::npos) {
        module.chosen.push_back(kernel);
      }
    }
  }

  void compile(const Device& device, const ptx::Program& program, uint32_t kernel) {
    const ptx::KernelSource source = program.slice(kernel).source;
    std::vector<Dim3> blocks = blocks_;
    if (blocks.empty()) {
      blocks = likelyBlocks(program.signature(kernel), source);
      blocks.resize(kernels_.size() <= kFewKernels ? blocks.size() : 1);
    }
    std::vector<CompileTarget> targets;
    for (const Dim3 block : blocks) {
      if (CompileTarget target = device.target({block}); std::ranges::count(targets, target) == 0) {
        codeBytes_ += compileKernel(source.kernel, encode(source), target).code.size();
        targets.push_back(std::move(target));
      }
    }
    ++compiled_;
  }

  std::string filter_;
  std::vector<Dim3> blocks_;
  std::deque<OpenModule> modules_;
  std::vector<std::pair<OpenModule*, uint32_t>> kernels_;
  std::atomic<size_t> compiled_;
  std::atomic<size_t> failures_;
  std::atomic<uint64_t> codeBytes_;
};

}  // namespace

int precompileCommand(const PrecompileRequest& request) {
  const std::string& path = request.path;
  Precompiler precompiler(request);
  if (const std::string obstacle = userCache().obstacleToWriting(); !obstacle.empty()) {
    fail(Status::OperatingSystem, "nothing can be kept: {}", obstacle);
  }
  const inspect::ProgramFiles files = inspect::findProgramFiles(path, progressBar("reading files"));
  precompiler.listKernels(files);
  if (precompiler.kernels() == 0) {
    writeLogLine(formatted("{} has no {}kernels in PTX. See `anywarp inspect`.", path,
                           request.kernel.empty() ? "" : "such "));
    return 1;
  }
  CompileProgress::silence();
  precompiler.compileKernels(*openDevices().front());
  std::printf("%zu of %zu kernels are in the cache, %s\n", precompiler.compiled(),
              precompiler.kernels(), userCacheFolder().c_str());
  const uint64_t mebibytes = precompiler.codeBytes() >> 20;
  const bool fits = precompiler.codeBytes() <= userCache().bytesKept();
  if (!fits) {
    writeLogLine(
        formatted("they take {} MiB, so the cache has dropped some. Set "
                  "ANYWARP_CACHE_MIB={}, for this command and for the program.",
                  mebibytes, 2 * mebibytes + 2));
  }
  return precompiler.failures() == 0 && fits ? 0 : 1;
}

}  // namespace anywarp::cli
