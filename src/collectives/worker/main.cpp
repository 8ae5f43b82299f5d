// anywarp-collectives: the only process that loads UCC and UCX. They hook malloc and signals, abort
// on some errors, and cannot cancel a collective; in a process of their own, none of that matters.

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <string_view>

#include "collectives/protocol.h"
#include "collectives/worker/roles.h"
#include "compilation/worker_process.h"
#include "support/bytes.h"

void anywarp::collectives::releaseStandardError() {
  const File nowhere(open("/dev/null", O_WRONLY));
  dup2(nowhere.descriptor(), STDERR_FILENO);
  dup2(nowhere.descriptor(), STDOUT_FILENO);
}

int main(int argc, char** argv) {
  using namespace anywarp::collectives;
  const std::string_view role = argc == 2 ? argv[1] : "";
  if (role != "--hub" && role != "--rank") {
    std::fputs("anywarp-collectives is started by anywarp's libnccl.\n", stderr);
    return 2;
  }
  std::signal(SIGPIPE, SIG_IGN);
  dup2(STDERR_FILENO, STDOUT_FILENO);  // UCX logs there
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
  const anywarp::File program(STDIN_FILENO);
  Reply reply;
  try {
    role == "--hub" ? serveAsHub(program) : serveAsRank(program);
    _exit(0);
  } catch (const Failure& failure) {
    reply = {failure.fault(), failure.what()};
  } catch (const std::exception& error) {
    reply = {Fault::System, error.what()};
  }
  std::ignore = sendMessage(program, anywarp::encode(reply));
  _exit(1);  // UCX would complain of all that is still open
}
