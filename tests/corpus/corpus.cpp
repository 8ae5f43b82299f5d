// Parses, lowers and verifies every kernel in binaries or PTX files, and compiles a seeded sample.
#include <llvm/IR/Verifier.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/MemoryBuffer.h>

#include <map>
#include <random>

#include "compiler/lower/lower.h"
#include "image/fatbin.h"
#include "protocol/cpu_abi.h"
#include "ptx/program.h"
#include "runtime/compilation/kernel_compiler.h"
#include "support/bytes.h"

namespace anywarp {
namespace {

namespace cl = llvm::cl;

cl::list<std::string> files(cl::Positional, cl::OneOrMore, cl::desc("FILE..."));
cl::opt<unsigned> sampleSize("sample", cl::desc("How many kernels to compile"), cl::init(0));
cl::opt<unsigned> seed("sample-seed", cl::desc("Chooses the sample"), cl::init(1));
cl::opt<double> leastLowered("least-lowered", cl::desc("Percentage to reach"), cl::init(100));
cl::opt<double> leastOnWarps("least-on-warps", cl::desc("Percentage to reach"), cl::init(0));
cl::opt<std::string> shown("show",
                           cl::desc("Only print the PTX of kernels with this in their name"));

/// Counts kernels by what became of them.
class Tally {
 public:
  void add(std::string_view kernel, llvm::StringRef outcome) {
    // Without its line, a message is the same for all kernels with one cause.
    const size_t line = outcome.find("PTX line");
    const llvm::StringRef cause =
        line == llvm::StringRef::npos ? outcome : outcome.substr(line).split(": ").second;
    Row& row = rows_[cause.str()];
    if (row.count++ == 0) {
      row.example = kernel;
    }
    ++total_;
  }

  double percentage(const std::string& outcome) {
    return 100.0 * rows_[outcome].count / std::max(total_, 1U);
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
    std::string_view rest = (*file)->getBuffer();
    if (path.ends_with(".ptx")) {
      addModule(std::string(rest));
      return;
    }
    // The magic number, then version 1 and a header of 16 bytes.
    constexpr std::string_view kHeader("\x50\xED\x55\xBA\x01\x00\x10\x00", 8);
    for (size_t at = rest.find(kHeader); at != std::string_view::npos; at = rest.find(kHeader)) {
      rest.remove_prefix(at);
      const std::string_view fatbin = rest.substr(0, image::fatbinBytes(rest));
      const std::vector<image::FatbinEntry> entries = image::readFatbin(fatbin);
      if (const image::FatbinEntry* entry = image::bestPtx(entries, settings().computeCapability)) {
        addModule(image::unpackText(*entry));
      }
      rest.remove_prefix(fatbin.size());
    }
  }

  bool report() {
    lowered_.print("Parsed, lowered and verified", "lowered");
    bool passed = lowered_.percentage("lowered") >= leastLowered;
    if (!sample_.empty()) {
      passed = compileSample() && passed;
    }
    return passed;
  }

 private:
  void addModule(std::string text) {
    const ptx::Program program({std::move(text)});
    for (uint32_t kernel = 0; kernel < program.kernelCount(); ++kernel) {
      const std::string_view name = program.kernelName(kernel);
      if (shown.empty()) {
        lower(program, kernel);
      } else if (name.find(shown) != std::string_view::npos) {
        for (const ptx::SourcePiece& piece : llvm::reverse(program.slice(kernel).source.pieces)) {
          llvm::outs() << piece.text << "\n";
        }
      }
    }
  }

  void lower(const ptx::Program& program, uint32_t kernel) {
    try {
      program.signature(kernel);
      ptx::KernelSource source = program.slice(kernel).source;
      llvm::LLVMContext context;
      const compiler::ThreadModule lowered = compiler::lowerKernel(source, context);
      require(!llvm::verifyModule(*lowered.module, &llvm::errs()), "lowering gives valid IR");
      lowered_.add(source.kernel, "lowered");
      offerToSample(std::move(source));
    } catch (const std::exception& error) {
      lowered_.add(program.kernelName(kernel), error.what());
    }
  }

  /// Reservoir sampling.
  void offerToSample(ptx::KernelSource source) {
    const uint64_t slot = random_() % ++offered_;
    if (sample_.size() < sampleSize) {
      sample_.push_back(std::move(source));
    } else if (slot < sample_.size()) {
      sample_[slot] = std::move(source);
    }
  }

  bool compileSample() const {
    const cpu::CompileOptions options{.processor = settings().cpu,
                                      .layout = cpu::warpLayoutOf(32, 4, 1, 1)};
    Tally engines;
    bool allCompiled = true;
    for (const ptx::KernelSource& source : sample_) {
      try {
        const CompiledKernel kernel =
            compileKernel(source.kernel, encode(source), {"cpu", encode(options)});
        engines.add(source.kernel, kernel.engine + (kernel.fallbackReason.empty() ? "" : ": ") +
                                       kernel.fallbackReason);
      } catch (const Error& error) {
        engines.add(source.kernel, error.what());
        allCompiled = false;
      }
    }
    engines.print("Compiled to machine code, by engine", "warp");
    return allCompiled && engines.percentage("warp") >= leastOnWarps;
  }

  Tally lowered_;
  std::vector<ptx::KernelSource> sample_;
  std::mt19937_64 random_{seed};
  uint64_t offered_ = 0;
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
