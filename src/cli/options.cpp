#include "cli/options.h"

#include <getopt.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <vector>

#include "support/error.h"
#include "support/settings.h"

namespace anywarp::cli {
namespace {

struct Option {
  const char* name;
  const char* value;
  const char* variable;
  const char* help;
};

constexpr std::array kOptions{
    Option{"device", "KIND", "ANYWARP_DEVICE", "auto, cpu, vulkan or vulkan:N"},
    Option{"devices", "N", "ANYWARP_DEVICES", "how many devices the program sees"},
    Option{"threads", "N", "ANYWARP_THREADS", "threads that run kernels (all usable cores)"},
    Option{"engine", "NAME", "ANYWARP_ENGINE", "auto, warp or thread"},
    Option{"capability", "X.Y", "ANYWARP_CAPABILITY", "the compute capability to report (8.0)"},
    Option{"log", "LEVEL", "ANYWARP_LOG", "off, error, warning, info or debug"},
    Option{"cache-dir", "DIR", "ANYWARP_CACHE_DIR", "for compiled kernels (~/.cache/anywarp)"},
    Option{"cache-mib", "N", "ANYWARP_CACHE_MIB", "the cache's size (1024); 0 turns it off"},
    Option{"cpu", "NAME", "ANYWARP_CPU", "the processor to compile for (native)"},
    Option{"disable", "LIST", "ANYWARP_DISABLE", "optimizations to switch off"},
    Option{"dump", "LIST", "ANYWARP_DUMP", "passes after which to print the IR"},
    Option{"nvcc", "PATH", "ANYWARP_NVCC", "the compiler for FILE.cu"},
};

constexpr int kFirstCode = 256;  // beyond every short option

/// The program and its children may change folder.
void anchorCacheFolder() {
  if (const std::string folder = readSettings().cacheDirectory; !folder.empty()) {
    setenv("ANYWARP_CACHE_DIR", std::filesystem::absolute(folder).c_str(), 1);
  }
}

}  // namespace

Invocation applyOptions(std::span<char*> arguments) {
  std::vector<option> known{{"help", no_argument, nullptr, 'h'}};
  for (int code = kFirstCode; const Option& each : kOptions) {
    known.push_back({each.name, required_argument, nullptr, code++});
  }
  known.emplace_back();

  for (;;) {
    const char* given = arguments[std::min<size_t>(optind, arguments.size() - 1)];
    // "+" stops at the program's name; ":" leaves the messages to us.
    const int code = getopt_long(arguments.size(), arguments.data(), "+:h", known.data(), nullptr);
    if (code == -1) {
      break;
    }
    if (code == 'h') {
      return {.wantsHelp = true};
    }
    if (code == '?') {
      fail(Status::InvalidSetting, "unknown option '{}'. See `anywarp --help`.", given);
    }
    if (code == ':' || *optarg == '\0') {
      fail(Status::InvalidSetting, "the option '{}' needs a value. See `anywarp --help`.", given);
    }
    const Option& chosen = kOptions[code - kFirstCode];
    setenv(chosen.variable, optarg, 1);
  }
  anchorCacheFolder();
  return {.operands = arguments.subspan(optind)};
}

std::string describeOptions() {
  std::string text;
  for (const Option& each : kOptions) {
    text += formatted("  {:<18}{:<20}{}\n", formatted("--{} {}", each.name, each.value),
                      each.variable, each.help);
  }
  return text;
}

}  // namespace anywarp::cli
