#include <cstdio>
#include <span>

#include "cli/command_line.h"
#include "cli/commands.h"
#include "cli/launch.h"
#include "device/registry/choice.h"
#include "device/registry/listing.h"
#include "support/error.h"
#include "support/log.h"

namespace anywarp::cli {

int runCommand(std::span<char*> command) {
  checkDeviceChoice();  // a bad choice of device is better reported now than by the program
  return launch(command);
}

int devicesCommand() {
  std::fputs(describeDevices().c_str(), stdout);
  return 0;
}

}  // namespace anywarp::cli

int main(int argc, char** argv) {
  using namespace anywarp;
  try {
    return cli::runCommandLine(std::span(argv, argc));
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
