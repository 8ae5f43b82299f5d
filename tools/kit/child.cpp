#include "child.h"

#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <thread>
#include <utility>

#include "support/error.h"

namespace anywarp::kit {
namespace {

std::vector<char*> pointersTo(Words& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) {
    pointers.push_back(word.data());
  }
  pointers.push_back(nullptr);
  return pointers;
}

Words environmentWith(Words variables) {
  const size_t added = variables.size();
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view name(*entry, std::strcspn(*entry, "=") + 1);
    if (std::none_of(variables.begin(), variables.begin() + added,
                     [&](const std::string& each) { return each.starts_with(name); })) {
      variables.emplace_back(*entry);
    }
  }
  return variables;
}

}  // namespace

Child::Child(const Words& command, const Words& variables) {
  std::array<int, 2> ends{};
  require(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0,
          "there are sockets");
  channel_ = File(ends[0]);
  const File theirs(ends[1]);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    posix_spawn_file_actions_adddup2(&actions, theirs.descriptor(), stream);
  }
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  Words arguments = command;
  Words environment = environmentWith(variables);
  const int error = posix_spawn(&process_, command.front().c_str(), &actions, &attributes,
                                pointersTo(arguments).data(), pointersTo(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    fail(Status::OperatingSystem, "cannot run {}: {}", command.front(), std::strerror(error));
  }
}

/// It does not wait: a process that is stuck in a GPU's driver may not die for minutes.
Child::~Child() {
  if (process_ != 0) {
    kill(-process_, SIGKILL);
  }
}

void Child::write(std::string_view text) const {
  send(channel_.descriptor(), text.data(), text.size(), MSG_NOSIGNAL);
}

bool Child::readMore(Clock::time_point deadline) {
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
  pollfd readable{channel_.descriptor(), POLLIN};
  if (left.count() <= 0 || poll(&readable, 1, static_cast<int>(left.count())) <= 0) {
    return false;
  }
  std::array<char, 4096> piece{};
  const ssize_t bytes = read(channel_.descriptor(), piece.data(), piece.size());
  unread_.append(piece.data(), std::max<ssize_t>(bytes, 0));
  return bytes > 0;
}

std::optional<std::string> Child::readLine(Clock::time_point deadline) {
  while (unread_.find('\n') == std::string::npos) {
    if (!readMore(deadline)) {
      return std::nullopt;
    }
  }
  std::string line = unread_.substr(0, unread_.find('\n'));
  unread_.erase(0, line.size() + 1);
  return line;
}

Child::Ending Child::finish(Clock::time_point deadline) {
  while (readMore(deadline)) {
  }
  int status = 0;
  while (waitpid(process_, &status, WNOHANG) != process_) {
    if (Clock::now() >= deadline) {
      return {std::nullopt, std::move(unread_)};
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  process_ = 0;
  constexpr int kFirstForSignals = 128;
  return {WIFEXITED(status) ? WEXITSTATUS(status) : kFirstForSignals + WTERMSIG(status),
          std::move(unread_)};
}

}  // namespace anywarp::kit
