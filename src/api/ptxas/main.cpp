// Stands in for ptxas where a framework runs it. It writes the PTX itself as the "cubin", and
// every loader of ours takes that.
#include <fcntl.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <span>

#include "image/image.h"
#include "support/error.h"
#include "support/file.h"
#include "support/settings.h"

namespace anywarp {
namespace {

/// Frameworks read the release from this line, and choose their PTX version by it.
constexpr const char* kVersion =
    "ptxas: anywarp's pass-through\n"
    "Cuda compilation tools, release 12.9, V12.9.86\n";

/// The options that we ignore and whose value may be the next argument.
constexpr auto kOptionsWithValues = std::to_array<std::string_view>({
    "-arch",
    "--gpu-name",
    "-O",
    "--opt-level",
    "-m",
    "--machine",
    "-maxrregcount",
    "--maxrregcount",
    "-maxntid",
    "--maxntid",
    "-minnctapersm",
    "--minnctapersm",
    "-fmad",
    "--fmad",
    "-dlcm",
    "--def-load-cache",
    "-dscm",
    "--def-store-cache",
    "-flcm",
    "--force-load-cache",
    "-fscm",
    "--force-store-cache",
    "-e",
    "--entry",
    "-Ofc",
    "--Ofast-compile",
    "-split-compile",
    "--split-compile",
    "-regUsageLevel",
    "--register-usage-level",
    "-allow-expensive-optimizations",
    "--allow-expensive-optimizations",
});

struct Request {
  bool version = false;
  std::vector<std::string> inputs;
  std::string output = "elf.o";
};

Request parse(std::span<char*> arguments) {
  Request request;
  for (size_t index = 0; index < arguments.size(); ++index) {
    const std::string_view argument = arguments[index];
    const std::string_view name = argument.substr(0, argument.find('='));
    const auto value = [&]() -> std::string_view {
      if (name != argument) {
        return argument.substr(name.size() + 1);
      }
      if (++index == arguments.size()) {
        fail(Status::InvalidValue, "{} needs a value", name);
      }
      return arguments[index];
    };
    if (name == "--version" || name == "-V") {
      request.version = true;
    } else if (name == "-o" || name == "--output-file") {
      request.output = value();
    } else if (std::ranges::count(kOptionsWithValues, name) != 0) {
      value();
    } else if (argument == "-" || !argument.starts_with('-')) {
      request.inputs.emplace_back(argument == "-" ? "/dev/stdin" : argument);
    }
  }
  return request;
}

void passThrough(const Request& request) {
  if (request.inputs.empty()) {
    fail(Status::InvalidValue, "no input file. Usage: ptxas [OPTIONS] FILE.ptx -o OUTPUT");
  }
  image::Units units;
  for (const std::string& path : request.inputs) {
    try {
      std::ranges::move(image::ptxInFile(path, settings().computeCapability),
                        std::back_inserter(units));
    } catch (const Error& error) {
      fail(error.status(), "{}: {}", path, error.what());
    }
  }
  // The terminator lets a program load the bytes without their size.
  const std::string text = image::bundle(units) + '\0';
  const File file(open(request.output.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!file || !file.write(text)) {
    fail(Status::OperatingSystem, "cannot write {}: {}", request.output, std::strerror(errno));
  }
}

}  // namespace
}  // namespace anywarp

int main(int count, char** arguments) try {
  const anywarp::Request request = anywarp::parse(std::span(arguments, count).subspan(1));
  if (request.version) {
    std::fputs(anywarp::kVersion, stdout);
  } else {
    anywarp::passThrough(request);
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "anywarp: ptxas: %s\n", error.what());
  return 1;
}
