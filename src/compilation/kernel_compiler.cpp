#include "compilation/kernel_compiler.h"

#include <sys/syscall.h>
#include <unistd.h>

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
    order.leaveToFinisher();
    kernel->draft = watchDraft(order.key(), [order] { return order.compile(Drafting::Never); });
  }
  // Other code may run warps in another order, which a race or an atomic sum would show.
  if (kernel->gainsFromSpecializing && settings().specializing != Specializing::Never &&
      !settings().deterministic) {
    kernel->specializer = makeSpecializer(order, *kernel);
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
