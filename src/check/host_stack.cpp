#include "check/host_stack.h"

#include <link.h>
#include <unistd.h>
#include <unwind.h>

#include <algorithm>
#include <span>

#include "compilation/compiler_process.h"
#include "compilation/kernel_compiler.h"
#include "protocol/checks.h"
#include "support/bytes.h"

namespace anywarp::check {
namespace {

constexpr size_t kMostCallsKept = 32;
constexpr size_t kMostCallsShown = 4;

/// Not dladdr, whose lock a constructor that waits for this kernel may hold.
HostAddress placeInFile(uintptr_t address) {
  HostAddress place{.offset = address};
  const auto visit = [](dl_phdr_info* object, size_t /*size*/, void* argument) {
    auto& wanted = *static_cast<HostAddress*>(argument);
    for (const Elf64_Phdr& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
      if (segment.p_type == PT_LOAD &&
          wanted.offset - object->dlpi_addr - segment.p_vaddr < segment.p_memsz) {
        wanted = {*object->dlpi_name != 0 ? object->dlpi_name : formatted("/proc/{}/exe", getpid()),
                  wanted.offset - object->dlpi_addr};
        return 1;
      }
    }
    return 0;
  };
  dl_iterate_phdr(visit, &place);
  return place;
}

bool isPartOfProgram(const HostAddress& place) {
  const std::string_view name = std::string_view(place.file).substr(place.file.rfind('/') + 1);
  return !name.empty() && !name.starts_with("libanywarp") && !name.starts_with("libc.so") &&
         !name.starts_with("libpthread.so");
}

std::vector<std::string> symbolize(const std::vector<HostAddress>& places) {
  try {
    CompilerProcess process(compilerPath(), LibraryPath::Dropped, "--locate");
    return decode<std::vector<std::string>>(process.exchange(encode(places)).value_or(""));
  } catch (const Error&) {
    return {};  // the finding stands without them
  }
}

}  // namespace

HostStack HostStack::capture() {
  HostStack stack;
  _Unwind_Backtrace(
      [](_Unwind_Context* frame, void* argument) {
        auto& calls = *static_cast<std::vector<uintptr_t>*>(argument);
        calls.push_back(_Unwind_GetIP(frame) - 1);
        return calls.size() < kMostCallsKept ? _URC_NO_REASON : _URC_END_OF_STACK;
      },
      &stack.calls_);
  return stack;
}

void HostStack::describe(std::string_view action, std::vector<std::string>& details) const {
  std::vector<HostAddress> places;
  for (const uintptr_t call : calls_) {
    if (HostAddress place = placeInFile(call);
        isPartOfProgram(place) && places.size() < kMostCallsShown) {
      places.push_back(std::move(place));
    }
  }
  if (places.empty()) {
    return;
  }
  for (bool first = true; const std::string& text : symbolize(places)) {
    if (text.starts_with("cudaError cuda")) {
      continue;  // a template of cuda_runtime.h
    }
    details.push_back(std::exchange(first, false) ? formatted("{} in {}", action, text)
                                                  : "  called from " + text);
    if (text == "main" || text.starts_with("main at ")) {
      return;
    }
  }
}

}  // namespace anywarp::check
