#include <algorithm>
#include <array>
#include <cstdio>
#include <span>
#include <string_view>

#include "cli/commands.h"
#include "cli/launch.h"
#include "device/registry/choice.h"
#include "device/registry/listing.h"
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
  anywarp inspect [--json] PATH                        say whether a program, a library or a
                                                       Python environment will work
  anywarp precompile [--kernel TEXT] [--block X,Y,Z]... PATH
                                                       compile its kernels into the cache
  anywarp cache [show|prune|clear]                     look after the cache
  anywarp devices                                      list the devices, and which a program sees
  anywarp doctor                                       test this installation, for a bug report
  anywarp --help | --version

Every command takes these options. Each sets a variable, which works without it too:
%s)",
               describeOptions().c_str());
}

int runCommand(const Invocation& invocation) {
  checkDeviceChoice();  // a bad choice of device is better reported now than by the program
  return launch(invocation.operands);
}

int devicesCommand(const Invocation& /*invocation*/) {
  std::fputs(describeDevices().c_str(), stdout);
  return 0;
}

struct Subcommand {
  std::string_view name;
  int (*run)(const Invocation&);
  size_t mostOperands;
  const char* wanted = nullptr;  // if it needs an operand
};

constexpr std::array kSubcommands{
    Subcommand{"run", runCommand, SIZE_MAX,
               "name a program: anywarp run [OPTION...] -- PROGRAM [ARGUMENT...]"},
    Subcommand{"inspect", inspectCommand, 1, "name what to inspect: anywarp inspect PATH"},
    Subcommand{"precompile", precompileCommand, 1, "name what to compile: anywarp precompile PATH"},
    Subcommand{"cache", cacheCommand, 1},
    Subcommand{"devices", devicesCommand, 0},
    Subcommand{"doctor", doctorCommand, 0},
};

int dispatch(std::span<char*> arguments) {
  if (arguments.empty()) {
    printHelp(stderr);
    return kUsageError;
  }
  const std::string_view name = arguments.front();
  if (name == "--version") {
    std::puts("anywarp " ANYWARP_VERSION);
    return 0;
  }
  const bool asksForHelp = name == "--help" || name == "-h" || name == "help";
  const auto* command = std::ranges::find(kSubcommands, name, &Subcommand::name);
  if (!asksForHelp && command == kSubcommands.end()) {
    fail(Status::InvalidSetting, "unknown command '{}'. See `anywarp --help`.", name);
  }
  const Invocation invocation = asksForHelp ? Invocation{true} : applyOptions(arguments);
  if (invocation.wantsHelp) {
    printHelp(stdout);
    return 0;
  }
  if (invocation.operands.size() > command->mostOperands) {
    fail(Status::InvalidSetting, "`anywarp {}` has no use for '{}'. See `anywarp --help`.", name,
         invocation.operands[command->mostOperands]);
  }
  if (invocation.operands.empty() && command->wanted != nullptr) {
    fail(Status::InvalidSetting, "{}", command->wanted);
  }
  return command->run(invocation);
}

}  // namespace
}  // namespace anywarp::cli

int main(int argc, char** argv) {
  using namespace anywarp;
  try {
    return cli::dispatch(std::span(argv, argc).subspan(1));
  } catch (const Error& error) {
    writeLogLine(error.what());
    const bool misused =
        error.status() == Status::InvalidSetting || error.status() == Status::FileNotFound;
    return misused ? cli::kUsageError : cli::kOwnFailure;
  } catch (const std::exception& error) {
    writeLogLine(error.what());
    return cli::kOwnFailure;
  }
}
