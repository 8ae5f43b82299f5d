// Parses, lowers and verifies every kernel in binaries or PTX files, and compiles a seeded sample.
// All must lower, but for the named exceptions, and the whole sample must get the usual engine.
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/MemoryBuffer.h>

#include <algorithm>
#include <chrono>
#include <functional>
#include <map>
#include <random>
#include <set>
#include <span>

#include "compilation/kernel_compiler.h"
#include "compiler/ir/validate.h"
#include "compiler/lower/lower.h"
#include "corpus/shader_target.h"
#include "image/fatbin.h"
#include "protocol/amd/abi.h"
#include "protocol/cpu_abi.h"
#include "ptx/program.h"
#include "support/bytes.h"

namespace anywarp {
namespace {

namespace cl = llvm::cl;

cl::list<std::string> files(cl::Positional, cl::OneOrMore, cl::desc("FILE..."));
cl::opt<unsigned> sampleSize("sample", cl::desc("How many kernels to compile"), cl::init(0));
cl::opt<unsigned> seed("sample-seed", cl::desc("Chooses the sample"), cl::init(1));
cl::opt<bool> onlySample("only-sample", cl::desc("Lower no kernel outside the sample"));
cl::list<std::string> exceptions("except",
                                 cl::desc("A cause for which some kernels are known not to lower"));
cl::opt<std::string> shown("show",
                           cl::desc("Only print the PTX of kernels with this in their name"));
cl::opt<std::string> only("only", cl::desc("Take only the kernels with this in their name"));
cl::opt<bool> forVulkan("vulkan",
                        cl::desc("Compile for the first Vulkan device, and through its driver"));
cl::list<std::string> amdTargets("amd", cl::CommaSeparated,
                                 cl::desc("Compile for each of these targets, or for all"));
cl::opt<bool> alsoForCpu("also-cpu", cl::desc("Compile for this processor beside those"));
cl::opt<bool> printsStatistics("statistics",
                               cl::desc("Print the driver's figures for each kernel"));
cl::list<unsigned> blockSizes("block", cl::CommaSeparated, cl::desc("X,Y,Z (32,4,1)"));

Dim3 block() {
  return blockSizes.size() == 3 ? Dim3{blockSizes[0], blockSizes[1], blockSizes[2]}
                                : Dim3{32, 4, 1};
}

std::string compileForAmd(std::string_view target, const ptx::KernelSource& source) {
  const amd::CompileOptions options{std::string(target), {block().x, block().y, block().z}};
  compileKernel(source.kernel, encode(source), {amd::kBackend, encode(options)});
  return std::string(target);
}

std::string compileForVulkan(const ptx::KernelSource& source) {
  const ShaderTarget& shaders = ShaderTarget::instance();
  const std::string statistics =
      shaders.build(compileKernel(source.kernel, encode(source), shaders.target(block())));
  llvm::outs() << (printsStatistics ? statistics : "");
  return "vulkan";
}

std::string compileForCpu(const ptx::KernelSource& source) {
  const cpu::CompileOptions options{
      .processor = settings().cpu,
      .layout = cpu::warpLayoutOf(block().x, block().y, block().z, /*smallGrid=*/true)};
  const CompiledKernel kernel =
      compileKernel(source.kernel, encode(source), {"cpu", encode(options)});
  return kernel.engine + (kernel.fallbackReason.empty() ? "" : ": ") + kernel.fallbackReason;
}

struct Destination {
  std::string usualEngine;
  /// Returns the engine, and why it is not the usual one.
  std::function<std::string(const ptx::KernelSource&)> compile;
};

std::vector<Destination> destinations() {
  std::vector<Destination> all;
  if (forVulkan) {
    all.push_back({"vulkan", compileForVulkan});
  }
  for (const amd::Target& target : amd::kTargets) {
    if (llvm::is_contained(amdTargets, "all") || llvm::is_contained(amdTargets, target.name)) {
      all.push_back({std::string(target.name), std::bind_front(compileForAmd, target.name)});
    }
  }
  if (alsoForCpu || (!forVulkan && amdTargets.empty())) {
    all.push_back({"warp", compileForCpu});
  }
  if (all.empty()) {
    fail(Status::InvalidValue, "there is no target called {}.", amdTargets.front());
  }
  return all;
}

/// Counts kernels by what became of them.
class Tally {
 public:
  void add(std::string_view kernel, llvm::StringRef outcome) {
    // Without its line, a message is the same for all kernels with one cause.
    const size_t line = outcome.find("PTX line");
    const llvm::StringRef cause =
        line == llvm::StringRef::npos
            ? outcome.substr(outcome.contains("it cannot") ? outcome.find("it cannot") : 0)
            : outcome.substr(line).split(": ").second;
    Row& row = rows_[cause.str()];
    if (row.count++ == 0) {
      row.example = kernel;
    }
    ++total_;
  }

  /// Whether each outcome is the expected one or an exception, and each exception has occurred.
  bool passes(std::string_view expected, std::span<const std::string> excepted = {}) const {
    std::set<std::string_view> unused(excepted.begin(), excepted.end());
    bool passed = true;
    for (const auto& [outcome, row] : rows_) {
      const auto exception = std::ranges::find_if(excepted, [&](const std::string& text) {
        return llvm::StringRef(outcome).contains(text);
      });
      if (exception != excepted.end()) {
        unused.erase(*exception);
      } else if (outcome != expected) {
        llvm::outs() << formatted("FAILED: no exception covers: {}\n", outcome);
        passed = false;
      }
    }
    for (const std::string_view text : unused) {
      llvm::outs() << formatted("FAILED: no kernel needs the exception '{}'. Remove it.\n", text);
    }
    return passed && unused.empty();
  }

  void print(std::string_view title, std::string_view expected) const {
    llvm::outs() << formatted("{}: {} kernels\n", title, total_);
    for (const auto& [outcome, row] : rows_) {
      llvm::outs() << formatted("{:7} {}\n", row.count, outcome);
      if (outcome != expected) {
        llvm::outs() << formatted("        such as {}\n", row.example);
      }
    }
    llvm::outs().flush();
  }

 private:
  struct Row {
    unsigned count = 0;
    std::string example;
  };

  std::map<std::string, Row> rows_;
  unsigned total_ = 0;
};

class Corpus {
 public:
  void addFile(const std::string& path) {
    const auto file = llvm::MemoryBuffer::getFile(path);
    if (!file) {
      fail(Status::FileNotFound, "cannot read {}: {}", path, file.getError().message());
    }
    const std::string_view rest = (*file)->getBuffer();
    if (path.ends_with(".spv")) {
      llvm::outs() << ShaderTarget::instance().buildSpirv(rest);
      return;
    }
    if (!rest.starts_with("\177ELF")) {
      addModule(std::string(rest));
      return;
    }
    for (const std::string_view fatbin : image::fatbinsIn(rest)) {
      const std::vector<image::FatbinEntry> entries = image::readFatbin(fatbin);
      if (const image::FatbinEntry* entry = image::bestPtx(entries, settings().computeCapability)) {
        addModule(image::unpackText(*entry));
      }
    }
  }

  bool report() {
    if (files.front().ends_with(".spv")) {
      return true;
    }
    bool compiled = true;
    for (const Destination& destination : destinations()) {
      compiled &= sample_.empty() || compileSample(destination);
    }
    lowered_.print("Parsed, lowered and verified", "lowered");
    return lowered_.passes("lowered", {exceptions.begin(), exceptions.end()}) && compiled;
  }

 private:
  void addModule(std::string text) {
    const ptx::Program program({std::move(text)});
    for (uint32_t kernel = 0; kernel < program.kernelCount(); ++kernel) {
      const std::string_view name = program.kernelName(kernel);
      if (name.find(only) == std::string_view::npos) {
        continue;
      }
      if (shown.empty()) {
        addKernel(program, kernel);
      } else if (name.find(shown) != std::string_view::npos) {
        const ptx::KernelSlice slice = program.slice(kernel);
        for (const ptx::SourcePiece& piece : llvm::reverse(slice.source.pieces)) {
          llvm::outs() << piece.text << "\n";
        }
      }
    }
  }

  void addKernel(const ptx::Program& program, uint32_t kernel) {
    // Reservoir sampling.
    const uint64_t draw = random_() % ++kernelsSeen_;
    const uint64_t slot = sample_.size() < sampleSize ? sample_.size() : draw;
    if (slot >= sampleSize && onlySample) {
      return;
    }
    std::optional<ptx::KernelSource> source = lower(program, kernel);
    if (slot < sampleSize) {
      sample_.resize(std::max(sample_.size(), slot + 1));
      sample_[slot] = std::move(source);
    }
  }

  std::optional<ptx::KernelSource> lower(const ptx::Program& program, uint32_t kernel) {
    try {
      program.signature(kernel);
      ptx::KernelSource source = program.slice(kernel).source;
      llvm::LLVMContext context;
      context.setDiscardValueNames(true);
      compiler::validate(*compiler::lowerKernel(source, context).module, "lowering",
                         &compiler::kThreadIr);
      lowered_.add(source.kernel, "lowered");
      return source;
    } catch (const std::exception& error) {
      lowered_.add(program.kernelName(kernel), error.what());
      return std::nullopt;
    }
  }

  bool compileSample(const Destination& destination) const {
    Tally engines;
    std::multimap<double, std::string> seconds;
    for (const std::optional<ptx::KernelSource>& source : sample_) {
      if (!source) {
        continue;
      }
      const auto start = std::chrono::steady_clock::now();
      try {
        engines.add(source->kernel, destination.compile(*source));
      } catch (const Error& error) {
        engines.add(source->kernel, error.what());
      }
      seconds.emplace(
          std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(),
          source->kernel);
    }
    const std::string& wanted = destination.usualEngine;
    engines.print("Compiled to machine code, by engine", wanted);
    if (!seconds.empty()) {
      llvm::outs() << formatted("Median {:.2f} s a kernel; the slowest {:.1f} s, {}\n",
                                std::next(seconds.begin(), seconds.size() / 2)->first,
                                seconds.rbegin()->first, seconds.rbegin()->second);
    }
    return engines.passes(wanted);
  }

  Tally lowered_;
  std::vector<std::optional<ptx::KernelSource>> sample_;  // empty: it does not lower
  std::mt19937_64 random_{seed};
  uint64_t kernelsSeen_ = 0;
};

}  // namespace
}  // namespace anywarp

int main(int argc, char** argv) try {
  llvm::cl::ParseCommandLineOptions(argc, argv);
  anywarp::Corpus corpus;
  for (const std::string& path : anywarp::files) {
    corpus.addFile(path);
  }
  return !anywarp::shown.empty() || corpus.report() ? 0 : 1;
} catch (const std::exception& error) {
  llvm::errs() << "corpus: " << error.what() << "\n";
  return 1;
}
