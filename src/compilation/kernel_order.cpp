#include "compilation/kernel_order.h"

#include <fcntl.h>
#include <pthread.h>

#include <mutex>
#include <vector>

#include "compilation/compiler_process.h"
#include "compilation/finisher.h"
#include "compilation/kernel_compiler.h"
#include "support/bytes.h"
#include "support/demangle.h"
#include "support/file.h"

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

bool usesCache() { return settings().dump.empty(); }

}  // namespace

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

KernelOrder::KernelOrder(std::string_view name, const CompileRequest& request)
    : name_(name),
      path_(compilerPath()),
      build_(compilerBuild(path_)),
      request_(std::make_shared<const std::string>(encode(request))),
      key_(cacheKeyOf(build_, *request_)) {}

KernelOrder KernelOrder::specializedFor(const KnownLaunch& known) const {
  auto request = decode<CompileRequest>(*request_);
  request.known = known;
  return {name_, request};
}

std::optional<CompiledKernel> KernelOrder::find(Drafting drafting) const {
  if (!usesCache()) {
    return std::nullopt;
  }
  std::optional<CompiledKernel> kernel =
      drafting != Drafting::Always ? userCache().find(key_) : std::nullopt;
  return kernel || drafting == Drafting::Never ? kernel : userCache().find(keyOfDraft(drafting));
}

CompiledKernel KernelOrder::compile(Drafting drafting) const {
  auto request = decode<CompileRequest>(*request_);
  // A dump is of the code that would stay.
  request.drafting = drafting == Drafting::IfLarge && !usesCache() ? Drafting::Never : drafting;
  CompiledKernel kernel = ask(request);
  if (usesCache()) {
    userCache().store(kernel.isDraft ? keyOfDraft(drafting) : key_, kernel);
  }
  return kernel;
}

CompiledKernel KernelOrder::lower() const {
  return ask({decode<CompileRequest>(*request_).source, {kNoBackend}});
}

CompiledKernel KernelOrder::ask(const CompileRequest& request) const {
  try {
    return askCompiler(path_, encode(request));
  } catch (const Error& error) {
    fail(error.status(), "kernel {}: {}", demangled(name_), error.what());
  }
}

void KernelOrder::leaveToFinisher() const { anywarp::leaveToFinisher(path_, build_, *request_); }

CacheKey KernelOrder::keyOfDraft(Drafting drafting) const {
  return {key_[0], key_[1] + static_cast<uint64_t>(drafting)};
}

}  // namespace anywarp
