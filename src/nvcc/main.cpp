// The loader puts this in nvcc's place: anywarp-nvcc FILE-OF-NVCC NAME ARGUMENT...
// It has nvcc make what was asked, which still suits a GPU, with the PTX kept beside it.
#include <fcntl.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <span>

#include "image/cubin.h"
#include "image/image.h"
#include "nvcc/plan.h"
#include "protocol/nvcc_request.h"
#include "support/file.h"
#include "support/log.h"
#include "support/scratch_folder.h"
#include "support/settings.h"
#include "support/subprocess.h"

namespace anywarp::nvcc {
namespace {

using Options = std::vector<std::string>;

/// Ours go first, where none can be taken for the value of one of the user's.
Subprocess with(Subprocess nvcc, const Options& options) {
  nvcc.arguments.insert(nvcc.arguments.begin() + 1, options.begin(), options.end());
  return nvcc;
}

/// Returns nothing if nvcc rejects the command.
std::optional<Plan> planOf(const Subprocess& nvcc) {
  const ScratchFolder scratch;
  const File steps(open((scratch / "steps").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  Subprocess dryRun = with(nvcc, {"--dryrun"});
  dryRun.input = dryRun.output = Subprocess::kNowhere;
  dryRun.errors = steps.descriptor();
  if (dryRun.run() != 0) {
    return std::nullopt;
  }
  return readPlan(readFile(scratch / "steps").value_or(""));
}

Subprocess keepingPtx(const Subprocess& nvcc, const Plan& plan) {
  Options options;
  for (const std::string& architecture : plan.droppedArchitectures) {
    options.push_back(formatted("-gencode=arch=compute_{0},code=compute_{0}", architecture));
  }
  if (planOf(with(nvcc, options))) {
    return with(nvcc, options);
  }
  writeLogLine(formatted("nvcc's output will lack PTX, as it does not take {} with these options.",
                         options.front()));
  return nvcc;
}

void addPtx(const Plan::Cubin& cubin) {
  const std::optional<std::string> bytes = readFile(cubin.path);
  if (!bytes) {
    return;  // such as /dev/null
  }
  image::Units units;
  for (const std::string& source : cubin.sources) {
    try {
      std::ranges::move(image::ptxInFile(source, settings().computeCapability),
                        std::back_inserter(units));
    } catch (const Error& error) {
      writeLogLine(formatted("{} will lack the PTX of {}: {}", cubin.path, source, error.what()));
    }
  }
  if (units.empty()) {
    return;
  }
  const std::string whole = image::cubinWithPtx(*bytes, image::bundle(units));
  if (!File(open(cubin.path.c_str(), O_WRONLY | O_CLOEXEC)).write(whole)) {
    fail(Status::OperatingSystem, "cannot write {}: {}.", cubin.path, std::strerror(errno));
  }
}

bool hasTemporarySource(const Plan::Cubin& cubin) {
  return std::ranges::any_of(cubin.sources, [](const std::filesystem::path& source) {
    return source.filename().native().starts_with("tmpxft_");
  });
}

int makeCubins(Subprocess nvcc, Plan plan) {
  const ScratchFolder scratch;
  if (std::ranges::any_of(plan.cubins, hasTemporarySource)) {
    nvcc = with(nvcc, {"--keep", "--keep-dir", scratch / "."});
    plan = planOf(nvcc).value_or(plan);
  }
  const int status = nvcc.run().value_or(EXIT_FAILURE);
  if (status == 0) {
    std::ranges::for_each(plan.cubins, addPtx);
  }
  return status;
}

int runNvcc(const Subprocess& nvcc) {
  setenv(kPlainNvccVariable, "1", 1);
  const Plan plan = planOf(nvcc).value_or(Plan());
  if (!plan.cubins.empty()) {
    return makeCubins(nvcc, plan);
  }
  (plan.droppedArchitectures.empty() ? nvcc : keepingPtx(nvcc, plan)).become();
  fail(Status::OperatingSystem, "cannot run {}: {}.", nvcc.file, std::strerror(errno));
}

}  // namespace
}  // namespace anywarp::nvcc

int main(int count, char** arguments) try {
  if (count < 3) {
    anywarp::fail(anywarp::Status::InvalidValue, "to use this program, run nvcc under anywarp.");
  }
  return anywarp::nvcc::runNvcc(
      {.arguments = {arguments + 2, arguments + count}, .file = arguments[1]});
} catch (const std::exception& error) {
  anywarp::writeLogLine(error.what());
  return EXIT_FAILURE;
}
