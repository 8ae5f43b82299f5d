// anywarp-compile: the only process that loads LLVM.
#include <unistd.h>

#include <cstdio>
#include <fstream>
#include <iostream>
#include <sstream>

#include "compilation/finisher.h"
#include "compiler/compile.h"
#include "compiler/locate.h"
#include "compiler/run_passes.h"
#include "protocol/cpu_abi.h"
#include "ptx/program.h"
#include "support/bytes.h"
#include "support/client_watch.h"

namespace anywarp::compiler {
namespace {

constexpr const char* kUsage = R"(usage: anywarp-compile --serve | --finish | --locate
       anywarp-compile FILE.ptx [KERNEL [X[,Y[,Z]]]]
       anywarp-compile --pass NAME[,NAME...] FILE.ll|FILE.ptx [X[,Y[,Z]]]

The first form is how the runtime starts it. The second compiles the kernels whose names hold
KERNEL, for blocks of that size (256 by default), and keeps nothing: it is for looking at the
compiler's work with ANYWARP_DUMP, ANYWARP_DISABLE, ANYWARP_ENGINE and ANYWARP_CPU. The third runs
only the named passes, and prints what they leave or find. An unknown name lists them all.
)";

constexpr const char* kUsualBlockSize = "256";

template <typename Request>
int serve(auto answer) {
  exitWhenClientLeaves();
  for (uint64_t size = 0; std::fread(&size, sizeof size, 1, stdin) == 1;) {
    std::string request(size, '\0');
    if (std::fread(request.data(), 1, size, stdin) != size) {
      return EXIT_FAILURE;
    }
    // An encoded string is its length and then its bytes.
    const std::string response = encode(encode(answer(decode<Request>(request))));
    if (std::fwrite(response.data(), 1, response.size(), stdout) != response.size() ||
        std::fflush(stdout) != 0) {
      return EXIT_FAILURE;
    }
  }
  return EXIT_SUCCESS;
}

std::string readText(const char* path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) {
    fail(Status::InvalidValue, "cannot read {}: {}", path, std::strerror(errno));
  }
  return (std::ostringstream() << file.rdbuf()).str();
}

std::array<uint32_t, 3> parseBlockSize(const std::string& text) {
  std::array<uint32_t, 3> size{1, 1, 1};
  std::istringstream fields(text + ",");
  for (uint32_t& axis : size) {
    char comma = 0;
    if (fields.peek() != EOF && (!(fields >> axis >> comma) || comma != ',' || axis == 0)) {
      fail(Status::InvalidValue, "'{}' is not a block size, such as 256 or 16,16", text);
    }
  }
  return size;
}

int compileFile(const char* path, std::string_view wanted, const char* blockSize) {
  const ptx::Program program({readText(path)});
  const auto [x, y, z] = parseBlockSize(blockSize);
  const cpu::CompileOptions options{.processor = settings().cpu,
                                    .engine = settings().engine,
                                    .layout = cpu::warpLayoutOf(x, y, z, /*smallGrid=*/true)};
  int status = EXIT_SUCCESS;
  for (uint32_t kernel = 0; kernel < program.kernelCount(); ++kernel) {
    const std::string_view name = program.kernelName(kernel);
    if (name.find(wanted) == std::string_view::npos) {
      continue;
    }
    const CompileResponse response =
        compile({encode(program.slice(kernel).source),
                 {cpu::kBackend, encode(options)},
                 PassOptions::from(settings()),
                 settings().drafting == Drafting::Always ? Drafting::Always : Drafting::Never});
    if (response.succeeded) {
      std::cout << name << ": " << response.kernel.engine << " engine "
                << response.kernel.fallbackReason << '\n';
    } else {
      std::cout << name << ": " << response.message << '\n';
      status = EXIT_FAILURE;
    }
  }
  return status;
}

int run(std::span<char*> arguments) {
  const std::string_view first = arguments.empty() ? "" : arguments[0];
  if (first == "--serve" && arguments.size() == 1) {
    return serve<CompileRequest>(compile);
  }
  if (first == "--finish" && arguments.size() == 1) {
    finishDrafts(compile);
    return EXIT_SUCCESS;
  }
  if (first == "--locate" && arguments.size() == 1) {
    return serve<std::vector<HostAddress>>(locate);
  }
  if (first == "--pass" && (arguments.size() == 3 || arguments.size() == 4)) {
    runPasses(arguments[1], readText(arguments[2]),
              std::string_view(arguments[2]).ends_with(".ptx"),
              parseBlockSize(arguments.size() > 3 ? arguments[3] : kUsualBlockSize));
    return EXIT_SUCCESS;
  }
  if (first.empty() || first.starts_with('-') || arguments.size() > 3) {
    std::cerr << kUsage;
    return 2;
  }
  return compileFile(arguments[0], arguments.size() > 1 ? arguments[1] : "",
                     arguments.size() > 2 ? arguments[2] : kUsualBlockSize);
}

}  // namespace
}  // namespace anywarp::compiler

int main(int argc, char** argv) {
  try {
    return anywarp::compiler::run(std::span(argv, argc).subspan(1));
  } catch (const std::exception& error) {
    anywarp::writeLogLine(error.what());
    return EXIT_FAILURE;
  }
}
