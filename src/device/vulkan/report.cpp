#include "device/vulkan/report.h"

#include <cstdio>
#include <utility>

#include "device/host/kernel_printf.h"
#include "support/log.h"

namespace anywarp::vulkan {
namespace {

const std::string& kernelName(const Dispatch& dispatch) {
  return static_cast<const ShaderKernel&>(*dispatch.kernel).name;
}

struct Explanation {
  Status status;
  const char* what;
  const char* advice = "";
};

Explanation explain(Trap trap) {
  constexpr const char* kNeedsCpu = " Vulkan cannot do that. Use --device cpu.";
  if (trap == kStalled) {
    return {Status::LaunchFailed, "a thread gave up waiting for another",
            " On Vulkan a thread can only wait for an earlier block of its own grid. Use --device "
            "cpu."};
  }
  if (trap == kMisaligned) {
    return {Status::IllegalAddress, "a thread used a misaligned address",
            " --device cpu --check shows where."};
  }
  switch (trap) {
    case Trap::Assertion:
      return {Status::AssertionFailed, "an assertion failed"};
    case Trap::BadFunctionPointer:
      return {Status::IllegalAddress, "a thread called a pointer to no function of that type"};
    case Trap::AbsentLane:
      return {Status::LaunchFailed, "a warp operation names a lane that is on another path",
              kNeedsCpu};
    case Trap::DivergentBarrier:
      return {Status::LaunchFailed, "threads wait at different barriers", kNeedsCpu};
    case Trap::StackOverflow:
      return {Status::LaunchFailed, "a thread took more stack with alloca than there is"};
    default:
      return {Status::LaunchFailed, "a thread executed a trap"};
  }
}

}  // namespace

Findings::Findings(Report& report)
    : fault_(std::exchange(report.fault, 0)),
      faultBlock_(report.faultBlock),
      messageCount_(std::exchange(report.messageCount, 0)),
      messages_(report.messages.begin(),
                report.messages.begin() + std::min(messageCount_, kMostMessages)) {}

void Findings::print(std::span<const Dispatch> dispatches, const TextReader& readText) const {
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
    } else if (message.service == Service::AssertFail && message.kernel < dispatches.size()) {
      const Dim3 size = dispatches[message.kernel].block;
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
            "{} lines of a kernel's output were lost: on Vulkan one launch can print {}.",
            messageCount_ - kMostMessages, kMostMessages);
  }
}

std::optional<Error> Findings::fault(std::span<const Dispatch> dispatches) const {
  if (fault_ == 0) {
    return std::nullopt;
  }
  const auto [status, what, advice] = explain(static_cast<Trap>(fault_ % (1 << kTrapBits) - 1));
  const Dispatch& dispatch =
      dispatches[std::min<size_t>(fault_ >> kTrapBits, dispatches.size() - 1)];
  return Error(status, formatted("kernel {}: {} in block ({}, {}, {}).{}", kernelName(dispatch),
                                 what, faultBlock_[0], faultBlock_[1], faultBlock_[2], advice));
}

}  // namespace anywarp::vulkan
