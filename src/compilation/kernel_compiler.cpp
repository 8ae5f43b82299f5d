#include "compilation/kernel_compiler.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <future>
#include <semaphore>
#include <thread>

#include "compilation/background_thread.h"
#include "compilation/drafts.h"
#include "compilation/kernel_order.h"
#include "compilation/progress.h"
#include "compilation/specializer.h"
#include "support/bytes.h"
#include "support/demangle.h"
#include "support/file.h"
#include "support/journal.h"
#include "support/log.h"
#include "support/settings.h"

namespace anywarp {
namespace {

/// One of as many as there are cores, up to a number that leaves the program its memory.
class CompilerSeat {
 public:
  CompilerSeat() { seats().acquire(); }
  CompilerSeat(const CompilerSeat&) = delete;
  CompilerSeat& operator=(const CompilerSeat&) = delete;
  ~CompilerSeat() { seats().release(); }

 private:
  static constexpr uint32_t kMostSeats = 8;

  static std::counting_semaphore<>& seats() {
    static auto* const all = new std::counting_semaphore<>(
        std::clamp(std::thread::hardware_concurrency(), 1U, kMostSeats));
    return *all;
  }
};

class PromisedCode final : public LateCode {
 public:
  explicit PromisedCode(std::shared_future<CompiledKernel> code) : code_(std::move(code)) {}

  const CompiledKernel& await() const override { return code_.get(); }

 private:
  std::shared_future<CompiledKernel> code_;
};

struct Errand {
  Errand(std::string_view name, std::string encodedSource, const CompileTarget& target,
         Drafting drafting)
      : name(name),
        order(name, {std::move(encodedSource), target, PassOptions::from(settings())}),
        drafting(drafting),
        hasCode(target.backend != kNoBackend) {}

  /// `kernel` is what the cache has.
  CompiledKernel complete(std::optional<CompiledKernel> kernel) const {
    const bool cached = kernel.has_value();
    if (!cached) {
      const CompileProgress progress(order.bytes());
      kernel = order.compile(drafting);
    }
    if (kernel->isDraft && drafting == Drafting::IfLarge) {
      order.leaveToFinisher();
      kernel->draft =
          watchDraft(order.key(), [order = order] { return order.compile(Drafting::Never); });
    }
    // Other code may run warps in another order, which a race or an atomic sum would show.
    if (kernel->gainsFromSpecializing && settings().specializing != Specializing::Never &&
        !settings().deterministic) {
      kernel->specializer = makeSpecializer(order, *kernel);
    }

    const uint64_t nanoseconds = journalTime() - start;
    if (settings().profile && !cached && hasCode) {
      writeToJournal({.kind = JournalEntry::Kind::Compilation,
                      .name = demangled(name),
                      .engine = kernel->engine,
                      .track = static_cast<uint64_t>(syscall(SYS_gettid)),
                      .startNanoseconds = start,
                      .nanoseconds = nanoseconds});
    }
    if (logEnabled(LogLevel::Info) && hasCode) {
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

  uint64_t start = journalTime();
  std::string name;
  KernelOrder order;
  Drafting drafting;
  bool hasCode;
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
  const Errand errand(name, std::move(encodedSource), target, drafting);
  return errand.complete(errand.order.find(drafting));
}

CompiledKernel orderKernel(std::string_view name, std::string encodedSource,
                           const CompileTarget& target) {
  const Errand errand(name, std::move(encodedSource), target, Drafting::IfLarge);
  if (std::optional<CompiledKernel> cached = errand.order.find(errand.drafting)) {
    return errand.complete(std::move(cached));
  }
  CompiledKernel lowered = errand.order.lower();
  const auto task = std::make_shared<std::packaged_task<CompiledKernel()>>([errand] {
    const CompilerSeat seat;
    return errand.complete(std::nullopt);
  });
  lowered.later = std::make_shared<PromisedCode>(task->get_future());
  if (!startBackgroundThread([task] { (*task)(); })) {
    (*task)();
  }
  return lowered;
}

}  // namespace anywarp
