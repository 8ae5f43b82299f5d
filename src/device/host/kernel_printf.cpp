#include "device/host/kernel_printf.h"

#include <pthread.h>

#include <atomic>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <string_view>

#include "support/sizes.h"

namespace anywarp::host {
namespace {

class PackedArguments {
 public:
  explicit PackedArguments(const std::byte* bytes) : bytes_(bytes) {}

  template <typename Value>
  Value next() {
    Value value{};
    offset_ = roundUp(offset_, sizeof value);
    if (bytes_ != nullptr) {
      std::memcpy(static_cast<void*>(&value), bytes_ + offset_, sizeof value);
    }
    offset_ += sizeof value;
    ++used_;
    return value;
  }

  int used() const { return used_; }

 private:
  const std::byte* bytes_;
  size_t offset_ = 0;
  int used_ = 0;
};

std::string_view takeAnyOf(std::string_view& rest, std::string_view characters) {
  const std::string_view taken = rest.substr(0, rest.find_first_not_of(characters));
  rest.remove_prefix(taken.size());
  return taken;
}

/// A width or a precision.
std::string takeNumber(std::string_view& rest, PackedArguments& arguments) {
  if (rest.starts_with('*')) {
    rest.remove_prefix(1);
    return std::to_string(arguments.next<int32_t>());
  }
  return std::string(takeAnyOf(rest, "0123456789"));
}

template <typename Value>
void append(std::string& text, const std::string& specification, Value value) {
  const int length = std::snprintf(nullptr, 0, specification.c_str(), value);
  if (length > 0) {
    const size_t start = text.size();
    text.resize(start + length);
    std::snprintf(text.data() + start, length + 1, specification.c_str(), value);
  }
}

/// Formats the conversion that `rest` starts with, after its percent sign. Returns false if it is
/// none that a kernel has.
bool convert(std::string_view& rest, PackedArguments& arguments, std::string& text,
             const TextFinder& findText) {
  std::string specification = "%";
  specification += takeAnyOf(rest, "-+ #0");
  specification += takeNumber(rest, arguments);
  if (rest.starts_with('.')) {
    rest.remove_prefix(1);
    if (const std::string precision = takeNumber(rest, arguments); !precision.starts_with('-')) {
      specification += "." + precision;
    }
  }
  const std::string_view size = takeAnyOf(rest, "hljztL");
  if (rest.empty()) {
    return false;
  }
  const char type = rest.front();
  rest.remove_prefix(1);
  const auto isOneOf = [&](std::string_view types) {
    return types.find(type) != std::string_view::npos;
  };

  if (isOneOf("diouxX") && !size.empty() && size.front() != 'h') {
    append(text, specification + "ll" + type, arguments.next<long long>());
  } else if (isOneOf("diouxX")) {
    append(text, specification.append(size.substr(0, 2)) + type, arguments.next<int32_t>());
  } else if (isOneOf("aAeEfFgG")) {
    append(text, specification + type, arguments.next<double>());
  } else if (type == 'c') {
    append(text, specification + type, arguments.next<int32_t>());
  } else if (type == 'p') {
    append(text, specification + type, arguments.next<void*>());
  } else if (type == 's') {
    const char* string = arguments.next<const char*>();
    if (string != nullptr && findText) {
      string = findText(reinterpret_cast<uint64_t>(string));
    }
    append(text, specification + type, string != nullptr ? string : "(null)");
  } else if (type == '%') {
    text += '%';
  } else {
    return false;
  }
  return true;
}

struct HeldOutput {
  std::mutex mutex;
  std::string text;
};

std::atomic<bool> outputIsHeld;

HeldOutput& heldOutput() {
  static HeldOutput* const output = [] {
    std::atexit(flushKernelOutput);
    pthread_atfork([] { heldOutput().mutex.lock(); }, [] { heldOutput().mutex.unlock(); },
                   [] {
                     heldOutput().text.clear();
                     heldOutput().mutex.unlock();
                   });
    return new HeldOutput;
  }();
  return *output;
}

}  // namespace

int formatKernelText(const char* format, const std::byte* arguments, std::string& text,
                     const TextFinder& findText) {
  PackedArguments packed(arguments);
  std::string_view rest = format;
  for (size_t percent = 0; (percent = rest.find('%')) != std::string_view::npos;) {
    text += rest.substr(0, percent);
    const std::string_view conversion = rest.substr(percent);
    rest = conversion.substr(1);
    if (!convert(rest, packed, text, findText)) {
      text += conversion.substr(0, conversion.size() - rest.size());
    }
  }
  text += rest;
  return packed.used();
}

int printFromKernel(const char* format, const std::byte* arguments, const TextFinder& findText) {
  if (format == nullptr) {
    return -1;
  }
  // A bad pointer faults here, before any lock is taken.
  std::string text;
  const int used = formatKernelText(format, arguments, text, findText);

  HeldOutput& output = heldOutput();
  std::unique_lock lock(output.mutex);
  output.text += text;
  outputIsHeld.store(true, std::memory_order_release);
  if (output.text.size() > kMebibyte) {
    lock.unlock();
    flushKernelOutput();
  }
  return used;
}

void flushKernelOutput() {
  if (!outputIsHeld.load(std::memory_order_acquire)) {
    return;
  }
  HeldOutput& output = heldOutput();
  // In this order, because the program may hold stdout's lock while it synchronizes.
  flockfile(stdout);
  {
    const std::scoped_lock lock(output.mutex);
    std::fwrite(output.text.data(), 1, output.text.size(), stdout);
    std::fflush(stdout);
    output.text.clear();
    outputIsHeld.store(false, std::memory_order_release);
  }
  funlockfile(stdout);
}

}  // namespace anywarp::host
