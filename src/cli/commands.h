// Each command returns its exit status.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace anywarp::cli {

struct InspectRequest {
  std::string path;
  bool json = false;
};

struct PrecompileRequest {
  std::string path;
  std::string kernel;               // a part of the names of those wanted
  std::vector<std::string> blocks;  // sizes, such as "16,16"
};

struct EnvironmentRequest {
  std::string action;
  std::string client;
  std::string folder;
};

int cacheCommand(std::string_view action);
int devicesCommand();
int doctorCommand();
int envCommand(const EnvironmentRequest& request);
int inspectCommand(const InspectRequest& request);
int precompileCommand(const PrecompileRequest& request);
/// `command` is the program and its arguments, and a null follows it.
int runCommand(std::span<char*> command);

}  // namespace anywarp::cli
