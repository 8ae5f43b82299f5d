#include "device/gpu/stream/report.h"

#include <algorithm>
#include <cstdio>
#include <map>
#include <utility>

#include "device/host/kernel_printf.h"
#include "support/log.h"

namespace anywarp::gpu {
namespace {

struct Explanation {
  Status status;
  const char* what;
  std::string advice;
};

Explanation explain(Trap trap, std::string_view api) {
  const std::string needsCpu = formatted(" {} cannot do that. Use --device cpu.", api);
  if (trap == kStalled) {
    return {
        Status::LaunchFailed, "a thread gave up waiting for another",
        formatted(
            " On {} a thread can only wait for an earlier block of its own grid. Use --device cpu.",
            api)};
  }
  if (trap == kMisaligned) {
    return {Status::IllegalAddress, "a thread used a misaligned address",
            " --device cpu --check shows where."};
  }
  if (trap == kOutsideSurface) {
    return {Status::IllegalAddress, "a thread reached outside a surface",
            " --device cpu shows where."};
  }
  switch (trap) {
    case Trap::Assertion:
      return {Status::AssertionFailed, "an assertion failed"};
    case Trap::BadFunctionPointer:
      return {Status::IllegalAddress, "a thread called a pointer to no function of that type"};
    case Trap::AbsentLane:
      return {Status::LaunchFailed, "a warp operation names a lane that is on another path",
              needsCpu};
    case Trap::DivergentBarrier:
      return {Status::LaunchFailed, "threads wait at different barriers", needsCpu};
    case Trap::StackOverflow:
      return {Status::LaunchFailed, "a thread took more stack with alloca than there is"};
    default:
      return {Status::LaunchFailed, "a thread executed a trap"};
  }
}

}  // namespace

ReportReader::ReportReader(Report& report,
                           std::span<const std::shared_ptr<const Dispatch>> dispatches,
                           std::string_view api)
    : dispatches_(dispatches),
      api_(api),
      fault_(std::exchange(report.fault, 0)),
      faultBlock_(report.faultBlock),
      messageCount_(std::exchange(report.messageCount, 0)),
      messages_(report.messages.begin(),
                report.messages.begin() + std::min(messageCount_, kMostMessages)) {}

void ReportReader::print(const TextReader& readText) const {
  std::map<Address, std::string> texts;
  const auto textAt = [&](Address address) {
    const auto [entry, added] = texts.try_emplace(address);
    if (added && address != 0) {
      entry->second = readText(address);
    }
    return entry->second.c_str();
  };
  for (const Message& message : messages_) {
    const auto [first, second, line, function] = message.arguments;
    if (message.service == Service::Print && first != 0) {
      host::printFromKernel(textAt(first), std::as_bytes(std::span(message.values)).data(), textAt);
    } else if (message.service == Service::AssertFail && message.kernel < dispatches_.size()) {
      const Dim3 size = dispatches_[message.kernel]->block;
      const std::string text = formatted(
          "{}:{}: {}: block: [{},{},{}], thread: [{},{},{}] Assertion `{}` failed.\n",
          textAt(second), static_cast<uint32_t>(line), textAt(function), message.block[0],
          message.block[1], message.block[2], message.thread % size.x,
          message.thread / size.x % size.y, message.thread / size.x / size.y, textAt(first));
      std::fputs(text.c_str(), stderr);
    }
  }
  if (messageCount_ > kMostMessages) {
    logLine(LogLevel::Warning,
            "{} lines of a kernel's output were lost: on {} one launch can print {}.",
            messageCount_ - kMostMessages, api_, kMostMessages);
  }
}

std::optional<Error> ReportReader::fault() const {
  if (fault_ == 0) {
    return std::nullopt;
  }
  const auto [status, what, advice] =
      explain(static_cast<Trap>(fault_ % (1 << kTrapBits) - 1), api_);
  const Dispatch& dispatch =
      *dispatches_[std::min<size_t>(fault_ >> kTrapBits, dispatches_.size() - 1)];
  return Error(status, formatted("kernel {}: {} in block ({}, {}, {}).{}", dispatch.kernel->name,
                                 what, faultBlock_[0], faultBlock_[1], faultBlock_[2], advice));
}

}  // namespace anywarp::gpu
