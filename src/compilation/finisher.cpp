#include "compilation/finisher.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/file.h>
#include <unistd.h>

#include "compilation/worker_process.h"
#include "support/bytes.h"
#include "support/error.h"

namespace anywarp {
namespace {

struct FinisherOrder {
  std::string folder;
  uint64_t limitBytes = 0;
  std::string compilerBuild;

  void fields(auto& visit) { visit(folder, limitBytes, compilerBuild); }
};

/// Whoever reads the program's output waits until all its writers are gone.
void leaveProgram() {
  const File nothing(open("/dev/null", O_RDWR | O_CLOEXEC));
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    dup2(nothing.descriptor(), stream);
  }
  [[maybe_unused]] const int moved = chdir("/");
}

void takeOnlyIdleTime() {
  const sched_param none{};
  sched_setscheduler(0, SCHED_IDLE, &none);
  // Linux may share the processor among sessions first, and this process has its own.
  const File group(open("/proc/self/autogroup", O_WRONLY | O_CLOEXEC));
  [[maybe_unused]] const bool lowered = group && group.write("19");
}

}  // namespace

void leaveToFinisher(const std::string& compilerPath, const std::string& compilerBuild,
                     std::string_view request) {
  const KernelCache& cache = userCache();
  if (cache.leaveRequest(cacheKeyOf(compilerBuild, request), request)) {
    [[maybe_unused]] const bool started =
        sendMessage(startWorker(compilerPath, "--finish", LibraryPath::Dropped),
                    encode(FinisherOrder{cache.folder(), cache.limitBytes(), compilerBuild}));
  }
}

void finishDrafts(CompileResponse (*compile)(const CompileRequest&)) {
  const std::optional<std::string> message = receiveMessage(File(dup(STDIN_FILENO)));
  if (!message) {
    return;
  }
  leaveProgram();
  const auto order = decode<FinisherOrder>(*message);
  const KernelCache cache(order.folder, order.limitBytes);
  const File folder(open(order.folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  takeOnlyIdleTime();
  // A request that comes as the lock is let go finds it taken, so there is one more look after
  // that.
  for (bool took = true; took && cache.hasRequest(order.compilerBuild) &&
                         flock(folder.descriptor(), LOCK_EX | LOCK_NB) == 0;) {
    took = false;
    while (const std::optional<std::string> request = cache.takeRequest(order.compilerBuild)) {
      took = true;
      const CacheKey key = cacheKeyOf(order.compilerBuild, *request);
      if (cache.find(key)) {
        continue;
      }
      // Storing would bring back a cache that has been deleted meanwhile.
      if (CompileResponse response = compile(decode<CompileRequest>(*request));
          response.succeeded && access(order.folder.c_str(), W_OK) == 0) {
        cache.store(key, response.kernel);
      }
    }
    flock(folder.descriptor(), LOCK_UN);
  }
}

}  // namespace anywarp
