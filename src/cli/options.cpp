#include "cli/options.h"

#include <array>
#include <cstdlib>
#include <filesystem>

#include "device/registry/request.h"
#include "loader/stripped/describe.h"
#include "support/format.h"
#include "support/settings.h"
#include "support/variables.h"

namespace anywarp::cli {
namespace {

const std::array kOptions{
    Option{"check", "", "ANYWARP_CHECK", "find memory errors, races and leaks"},
    Option{"profile", "", "ANYWARP_PROFILE", "print the time of each kernel and library call"},
    Option{"trace", "FILE", "ANYWARP_TRACE", "profile, and write a trace for Perfetto"},
    Option{"deterministic", "", "ANYWARP_DETERMINISTIC", "give the same bits in every run"},
    Option{"device", "KIND", "ANYWARP_DEVICE", describeDeviceRequests()},
    Option{"devices", "N", "ANYWARP_DEVICES", "how many devices the program sees"},
    Option{"threads", "N", "ANYWARP_THREADS", "threads that run kernels (all usable cores)"},
    Option{"engine", "NAME", "ANYWARP_ENGINE", "auto, warp or thread"},
    Option{"drafts", "WHEN", "ANYWARP_DRAFTS",
           "start with quickly compiled code: auto, never or always"},
    Option{"specialize", "WHEN", "ANYWARP_SPECIALIZE",
           "compile hot kernels again for their arguments: auto, never or always"},
    Option{"capability", "X.Y", "ANYWARP_CAPABILITY", "the compute capability to report (8.0)"},
    Option{"log", "LEVEL", "ANYWARP_LOG", "off, error, warning, info or debug"},
    Option{"cache-dir", "DIR", "ANYWARP_CACHE_DIR", "for compiled kernels (~/.cache/anywarp)"},
    Option{"cache-mib", "N", "ANYWARP_CACHE_MIB", "the cache's size (1024); 0 turns it off"},
    Option{"cpu", "NAME", "ANYWARP_CPU", "the processor to compile for (native)"},
    Option{"disable", "LIST", "ANYWARP_DISABLE", "optimizations to switch off"},
    Option{"dump", "LIST", "ANYWARP_DUMP", "passes after which to print the IR"},
    Option{"nvcc", "PATH", "ANYWARP_NVCC", "the compiler for FILE.cu"},
    Option{"cudart", "FILE", "ANYWARP_CUDART", "a stripped program's libcudart_static.a"},
};

}  // namespace

std::span<const Option> commonOptions() { return kOptions; }

std::string describeOptions() {
  std::string text;
  for (const Option& each : kOptions) {
    text += formatted("  {:<18}{:<23}{}\n", formatted("--{} {}", each.name, each.value),
                      each.variable, each.help);
  }
  return text;
}

void settleVariables() {
  // The program and its children may change folder.
  if (const std::string folder = readSettings().cacheDirectory; !folder.empty()) {
    setenv("ANYWARP_CACHE_DIR", std::filesystem::absolute(folder).c_str(), 1);
  }
  if (const auto archive = variableText("ANYWARP_CUDART")) {
    const std::filesystem::path path = std::filesystem::absolute(*archive);
    static loader::FactsText facts;
    if (!loader::describeArchive(path.c_str(), "unlisted", facts)) {
      fail(Status::InvalidSetting, "ANYWARP_CUDART is '{}', which {}. Name a libcudart_static.a.",
           *archive, std::filesystem::exists(path) ? "is no static CUDA runtime" : "is not there");
    }
    setenv("ANYWARP_CUDART", path.c_str(), 1);
  }
}

}  // namespace anywarp::cli
