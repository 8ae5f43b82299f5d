#include "cli/options.h"

#include <getopt.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <vector>

#include "device/registry/request.h"
#include "support/error.h"
#include "support/settings.h"

namespace anywarp::cli {
namespace {

struct Option {
  const char* name;
  const char* value;  // empty for a switch, which sets its variable to 1
  const char* variable;
  std::string help;
};

const std::array kOptions{
    Option{"check", "", "ANYWARP_CHECK", "find memory errors, races and leaks"},
    Option{"profile", "", "ANYWARP_PROFILE", "print the time of each kernel and library call"},
    Option{"trace", "FILE", "ANYWARP_TRACE", "profile, and write a trace for Perfetto"},
    Option{"deterministic", "", "ANYWARP_DETERMINISTIC", "give the same bits in every run"},
    Option{"device", "KIND", "ANYWARP_DEVICE", describeDeviceRequests()},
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
  const std::string_view command = arguments.front();
  if (command == "inspect") {
    known.push_back({"json", no_argument, nullptr, 'j'});
  } else if (command == "precompile") {
    known.push_back({"kernel", required_argument, nullptr, 'k'});
    known.push_back({"block", required_argument, nullptr, 'b'});
  }
  for (int code = kFirstCode; const Option& each : kOptions) {
    known.push_back(
        {each.name, *each.value != 0 ? required_argument : no_argument, nullptr, code++});
  }
  known.emplace_back();

  Invocation invocation;
  // "+" stops at the program's name; ":" leaves the messages to us.
  const char* letters = command == "run" ? "+:h" : ":h";
  for (int code = 0; (code = getopt_long(arguments.size(), arguments.data(), letters, known.data(),
                                         nullptr)) != -1;) {
    const bool isLetter = code == '?' && optopt > 0 && optopt < kFirstCode && optopt != 'j';
    const std::string given =
        isLetter ? formatted("-{}", static_cast<char>(optopt)) : arguments[optind - 1];
    if (code == 'h') {
      return {.wantsHelp = true};
    }
    if (code == '?') {
      fail(Status::InvalidSetting, "unknown option '{}'. See `anywarp --help`.", given);
    }
    if (code == ':' || (optarg != nullptr && *optarg == '\0')) {
      fail(Status::InvalidSetting, "the option '{}' needs a value. See `anywarp --help`.",
           given.empty() ? arguments[optind - 2] : given);
    }
    if (code == 'j') {
      invocation.json = true;
    } else if (code == 'k') {
      invocation.kernel = optarg;
    } else if (code == 'b') {
      invocation.blocks.emplace_back(optarg);
    } else {
      setenv(kOptions[code - kFirstCode].variable, optarg != nullptr ? optarg : "1", 1);
    }
  }
  anchorCacheFolder();
  invocation.operands = arguments.subspan(optind);
  return invocation;
}

std::string describeOptions() {
  std::string text;
  for (const Option& each : kOptions) {
    text += formatted("  {:<18}{:<23}{}\n", formatted("--{} {}", each.name, each.value),
                      each.variable, each.help);
  }
  return text;
}

}  // namespace anywarp::cli
