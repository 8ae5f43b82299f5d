#include "cli/supervisor.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <fstream>

#include "cli/launch.h"
#include "cli/profile_table.h"
#include "cli/trace_file.h"
#include "support/scratch_folder.h"
#include "support/settings.h"

namespace anywarp::cli {
namespace {

/// Returns the child's status as wait() gives it.
int runChild(const std::function<int()>& becomeProgram) {
  sigset_t awaited;
  sigset_t previous;
  sigemptyset(&awaited);
  for (const int signal : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM}) {
    sigaddset(&awaited, signal);
  }
  std::signal(SIGCHLD, SIG_DFL);
  sigprocmask(SIG_BLOCK, &awaited, &previous);
  const pid_t child = fork();
  if (child < 0) {
    fail(Status::OperatingSystem, "cannot start a process: {}.", std::strerror(errno));
  }
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigprocmask(SIG_SETMASK, &previous, nullptr);
    _exit(becomeProgram());
  }
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    // What a terminal sends reaches the child by itself.
    if (siginfo_t sent{}; sigwaitinfo(&awaited, &sent) > 0 && sent.si_code <= 0) {
      kill(child, sent.si_signo);
    }
  }
  return status;
}

/// Returns whether there were findings.
bool summarize(const std::string& journal, std::optional<TraceFile>& trace) {
  ProfileTable table;
  uint64_t findings = 0;
  uint64_t leaks = 0;
  readJournal(journal, [&](const JournalEntry& entry) {
    writeToJournal(entry);  // of a command that supervises this one
    if (entry.kind == JournalEntry::Kind::Finding || entry.kind == JournalEntry::Kind::Leak) {
      ++(entry.kind == JournalEntry::Kind::Leak ? leaks : findings);
      return;
    }
    table.add(entry);
    if (trace) {
      trace->add(entry);
    }
  });
  if (settings().profile) {
    writeLogLine(table.text());
  }
  if (settings().check && findings + leaks != 0) {
    writeLogLine(formatted("--check found {} error{} and {} leak{}.", findings,
                           findings == 1 ? "" : "s", leaks, leaks == 1 ? "" : "s"));
  }
  return findings != 0;
}

[[noreturn]] void dieOf(int signal) {
  const rlimit none{};
  setrlimit(RLIMIT_CORE, &none);  // it would take the place of the program's
  sigset_t all;
  sigfillset(&all);
  std::signal(signal, SIG_DFL);
  kill(getpid(), signal);
  sigdelset(&all, signal);
  sigprocmask(SIG_SETMASK, &all, nullptr);
  _exit(128 + signal);
}

}  // namespace

bool needsSupervisor() { return settings().check || settings().profile; }

int supervise(const std::function<int()>& becomeProgram) {
  int status = 0;
  bool failed = false;
  {
    std::optional<TraceFile> trace;
    if (!settings().trace.empty()) {
      trace.emplace(settings().trace);
    }
    const ScratchFolder scratch;
    const std::string journal = scratch / "journal";
    std::ofstream(journal).flush();
    setenv("ANYWARP_JOURNAL", journal.c_str(), 1);
    setenv("ANYWARP_PROFILE", settings().profile ? "1" : "0", 1);
    unsetenv("ANYWARP_TRACE");
    status = runChild(becomeProgram);
    failed = summarize(journal, trace);
    if (trace) {
      trace->finish();
    }
  }
  if (WIFSIGNALED(status)) {
    dieOf(WTERMSIG(status));
  }
  return WEXITSTATUS(status) != 0 ? WEXITSTATUS(status) : static_cast<int>(failed);
}

}  // namespace anywarp::cli
