#include "cli/trace_file.h"

#include <cerrno>
#include <cstring>
#include <utility>

#include "cli/json.h"
#include "support/error.h"

namespace anywarp::cli {
namespace {

const char* categoryOf(JournalEntry::Kind kind) {
  switch (kind) {
    case JournalEntry::Kind::Kernel:
      return "kernel";
    case JournalEntry::Kind::LibraryCall:
      return "library";
    case JournalEntry::Kind::Compilation:
      return "compile";
    default:
      return "transfer";
  }
}

}  // namespace

TraceFile::TraceFile(std::string path)
    : path_(std::move(path)), file_(std::fopen(path_.c_str(), "we"), std::fclose) {
  if (!file_) {
    giveUp();
  }
}

void TraceFile::add(const JournalEntry& entry) {
  const bool compiles = entry.kind == JournalEntry::Kind::Compilation;
  const std::string name =
      formatted("{} {}", compiles ? "compiler for thread" : "stream", entry.track);
  const auto [track, added] = tracks_.try_emplace({entry.process, name}, tracks_.size() + 1);
  if (added) {
    write(textOf({{"name", "thread_name"},
                  {"ph", "M"},
                  {"pid", entry.process},
                  {"tid", track->second},
                  {"args", {{"name", name}}}}));
  }
  write(textOf({{"name", entry.name},
                {"cat", categoryOf(entry.kind)},
                {"ph", "X"},
                {"ts", static_cast<int64_t>(entry.startNanoseconds - start_) / 1e3},
                {"dur", entry.nanoseconds / 1e3},
                {"pid", entry.process},
                {"tid", track->second},
                {"args", {{"engine", entry.engine}, {"detail", entry.detail}}}}));
}

void TraceFile::write(const std::string& event) {
  std::fprintf(file_.get(), "%s\n%s", std::exchange(empty_, false) ? "{\"traceEvents\": [" : ",",
               event.c_str());
}

void TraceFile::finish() {
  std::fputs(empty_ ? "{\"traceEvents\": []}\n" : "\n]}\n", file_.get());
  if (std::fflush(file_.get()) != 0 || std::ferror(file_.get()) != 0) {
    giveUp();
  }
}

void TraceFile::giveUp() const {
  fail(Status::OperatingSystem, "cannot write the trace to {}: {}.", path_, std::strerror(errno));
}

}  // namespace anywarp::cli
