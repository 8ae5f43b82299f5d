#include <cstdio>
#include <span>
#include <string_view>

#include "cli/launch.h"
#include "cli/options.h"
#include "device/choice.h"
#include "support/error.h"
#include "support/log.h"

namespace anywarp::cli {
namespace {

constexpr int kUsageError = 2;

void printHelp(std::FILE* stream) {
  std::fprintf(stream, R"(anywarp runs unmodified CUDA programs without an NVIDIA GPU.

Usage:
  anywarp run [OPTION...] [--] PROGRAM [ARGUMENT...]   run a program and its children
  anywarp run [OPTION...] FILE.cu [ARGUMENT...]        build with nvcc, then run
  anywarp devices [OPTION...]                          list the devices, and which a program sees
  anywarp --help | --version

Each option sets a variable, which works without it too:
%s)",
               describeOptions().c_str());
}

int dispatch(std::span<char*> arguments) {
  if (arguments.empty()) {
    printHelp(stderr);
    return kUsageError;
  }
  const std::string_view command = arguments.front();
  if (command == "--version") {
    std::puts("anywarp " ANYWARP_VERSION);
    return 0;
  }
  const bool asksForHelp = command == "--help" || command == "-h" || command == "help";
  if (!asksForHelp && command != "run" && command != "devices") {
    fail(Status::InvalidSetting, "unknown command '{}'. See `anywarp --help`.", command);
  }
  const Invocation invocation = asksForHelp ? Invocation{true} : applyOptions(arguments);
  if (invocation.wantsHelp) {
    printHelp(stdout);
    return 0;
  }
  if (command == "devices") {
    if (!invocation.operands.empty()) {
      fail(Status::InvalidSetting, "`anywarp devices` takes only options, not '{}'.",
           invocation.operands.front());
    }
    std::fputs(describeDevices().c_str(), stdout);
    return 0;
  }
  if (invocation.operands.empty()) {
    fail(Status::InvalidSetting,
         "name a program: anywarp run [OPTION...] -- PROGRAM [ARGUMENT...]");
  }
  checkDeviceChoice();  // a bad choice of device is better reported now than by the program
  return launch(invocation.operands);
}

}  // namespace
}  // namespace anywarp::cli

int main(int argc, char** argv) {
  using namespace anywarp;
  try {
    return cli::dispatch(std::span(argv, argc).subspan(1));
  } catch (const Error& error) {
    writeLogLine(error.what());
    return error.status() == Status::InvalidSetting ? cli::kUsageError : cli::kOwnFailure;
  } catch (const std::exception& error) {
    writeLogLine(error.what());
    return cli::kOwnFailure;
  }
}
