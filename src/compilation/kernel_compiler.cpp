#include "compilation/kernel_compiler.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <mutex>
#include <vector>

#include "compilation/compiler_process.h"
#include "compilation/drafts.h"
#include "compilation/finisher.h"
#include "compilation/kernel_cache.h"
#include "compilation/progress.h"
#include "support/bytes.h"
#include "support/demangle.h"
#include "support/file.h"
#include "support/journal.h"
#include "support/log.h"
#include "support/settings.h"

namespace anywarp {
namespace {

/// Compilers between requests. Each thread that compiles has one to itself.
class IdleCompilers {
 public:
  static IdleCompilers& instance() {
    static auto* const idle = new IdleCompilers;
    return *idle;
  }

  std::unique_ptr<CompilerProcess> take() {
    const std::scoped_lock lock(mutex_);
    if (compilers_.empty()) {
      return nullptr;
    }
    std::unique_ptr<CompilerProcess> compiler = std::move(compilers_.back());
    compilers_.pop_back();
    return compiler;
  }

  void keep(std::unique_ptr<CompilerProcess> compiler) {
    constexpr size_t kMostKept = 4;
    const std::scoped_lock lock(mutex_);
    if (compilers_.size() < kMostKept) {
      compilers_.push_back(std::move(compiler));
    }
  }

 private:
  IdleCompilers() {
    // A child that used its parent's compilers would read its parent's answers.
    pthread_atfork([] { instance().mutex_.lock(); }, [] { instance().mutex_.unlock(); },
                   [] {
                     instance().compilers_.clear();
                     instance().mutex_.unlock();
                   });
  }

  std::mutex mutex_;
  std::vector<std::unique_ptr<CompilerProcess>> compilers_;
};

/// Differs between builds of the compiler, and is known without starting it. The first page holds
/// the linker's hash of the whole file, so a second installation of one build shares its entries.
std::string compilerBuild(const std::string& path) {
  constexpr size_t kPageBytes = 4096;
  const File file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  return file.read(kPageBytes).value_or(path);
}

CompiledKernel askCompiler(const std::string& path, std::string_view request) {
  IdleCompilers& idle = IdleCompilers::instance();
  // One that was idle may have been killed meanwhile, so only a fresh one's silence counts.
  std::unique_ptr<CompilerProcess> compiler = idle.take();
  std::optional<std::string> answer = compiler ? compiler->exchange(request) : std::nullopt;
  if (!answer) {
    compiler = std::make_unique<CompilerProcess>(path);
    answer = compiler->exchange(request);
  }
  if (!answer) {
    fail(Status::CompilerFailed,
         "the compiler crashed, or was killed. Try --engine thread, and please report this as a "
         "bug.");
  }
  auto response = decode<CompileResponse>(*answer);
  idle.keep(std::move(compiler));
  if (!response.succeeded) {
    throw Error(response.status, response.message);
  }
  return std::move(response.kernel);
}

/// A request, and its places in the cache.
class KernelOrder {
 public:
  KernelOrder(std::string_view name, const CompileRequest& request)
      : name_(name),
        path_(compilerPath()),
        build_(compilerBuild(path_)),
        request_(std::make_shared<const std::string>(encode(request))),
        key_(cacheKeyOf(build_, *request_)) {}

  size_t bytes() const { return request_->size(); }

  std::optional<CompiledKernel> find(Drafting drafting) const {
    if (!usesCache()) {
      return std::nullopt;
    }
    std::optional<CompiledKernel> kernel =
        drafting != Drafting::Always ? userCache().find(key_) : std::nullopt;
    return kernel || drafting == Drafting::Never ? kernel : userCache().find(keyOf(drafting));
  }

  CompiledKernel compile(Drafting drafting) const {
    auto request = decode<CompileRequest>(*request_);
    // A dump is of the code that would stay.
    request.drafting = drafting == Drafting::IfLarge && !usesCache() ? Drafting::Never : drafting;
    try {
      CompiledKernel kernel = askCompiler(path_, encode(request));
      if (usesCache()) {
        userCache().store(kernel.isDraft ? keyOf(drafting) : key_, kernel);
      }
      return kernel;
    } catch (const Error& error) {
      fail(error.status(), "kernel {}: {}", demangled(name_), error.what());
    }
  }

  std::shared_ptr<Draft> finishLater() const {
    leaveToFinisher(path_, build_, *request_);
    return watchDraft(key_, [order = *this] { return order.compile(Drafting::Never); });
  }

 private:
  static bool usesCache() { return settings().dump.empty(); }

  /// Of a draft.
  CacheKey keyOf(Drafting drafting) const {
    return {key_[0], key_[1] + static_cast<uint64_t>(drafting)};
  }

  std::string name_;
  std::string path_;
  std::string build_;
  std::shared_ptr<const std::string> request_;
  CacheKey key_;
};

}  // namespace

std::string compilerPath() {
  return settings().compiler.empty() ? installationFolder() + "/anywarp-compile"
                                     : settings().compiler;
}

void tryLowering(std::string encodedSource) {
  askCompiler(compilerPath(), encode(CompileRequest{std::move(encodedSource), {kNoBackend}}));
}

CompiledKernel compileKernel(std::string_view name, std::string encodedSource,
                             const CompileTarget& target, Drafting drafting) {
  const uint64_t start = journalTime();
  const KernelOrder order(name, {std::move(encodedSource), target, PassOptions::from(settings())});
  std::optional<CompiledKernel> kernel = order.find(drafting);
  const bool cached = kernel.has_value();
  if (!cached) {
    const CompileProgress progress(order.bytes());
    kernel = order.compile(drafting);
  }
  if (kernel->isDraft && drafting == Drafting::IfLarge) {
    kernel->draft = order.finishLater();
  }

  const uint64_t nanoseconds = journalTime() - start;
  if (settings().profile && !cached && target.backend != kNoBackend) {
    writeToJournal({.kind = JournalEntry::Kind::Compilation,
                    .name = demangled(name),
                    .engine = kernel->engine,
                    .track = static_cast<uint64_t>(syscall(SYS_gettid)),
                    .startNanoseconds = start,
                    .nanoseconds = nanoseconds});
  }
  if (logEnabled(LogLevel::Info) && target.backend != kNoBackend) {
    logLine(LogLevel::Info, "kernel {}: {} engine, {}{} in {:.1f} ms", demangled(name),
            kernel->engine, kernel->isDraft ? "a draft " : "",
            cached ? "read from the cache" : "compiled", nanoseconds / 1e6);
  }
  if (!kernel->fallbackReason.empty()) {
    logLine(LogLevel::Warning, "kernel {} runs on the slower {} engine: {}", demangled(name),
            kernel->engine, kernel->fallbackReason);
  }
  return std::move(*kernel);
}

}  // namespace anywarp
