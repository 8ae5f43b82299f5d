#include <algorithm>
#include <array>
#include <cstdio>

#include "cli/commands.h"
#include "cli/json.h"
#include "cli/progress_bar.h"
#include "inspect/inspection.h"
#include "support/format.h"

namespace anywarp::cli {
namespace {

using inspect::FileReport;
using inspect::Obstacle;

struct VerdictText {
  const char* word;
  const char* sentence;
};

/// In the order of inspect::Verdict.
constexpr std::array kVerdicts{
    VerdictText{"runs", "It will run: nothing stands in the way."},
    VerdictText{"no-cuda", "It links nothing of CUDA's, and nothing stands in the way."},
    VerdictText{"unsure",
                "Nothing that can be seen stands in the way, but only running it will tell."},
    VerdictText{"limited",
                "It will run, but the parts that are named above fail if they are used."},
    VerdictText{"blocked", "It will not run."},
    VerdictText{"not-a-program", "It cannot be inspected."},
};

std::string listOf(std::span<const std::string> names, size_t most,
                   const std::string& separator = ", ") {
  constexpr size_t kLongestName = 100;
  std::string text;
  for (const std::string& name : names.first(std::min(most, names.size()))) {
    text += (text.empty() ? "" : separator) + name.substr(0, kLongestName);
  }
  return names.size() > most ? formatted("{}{}and {} more", text, separator, names.size() - most)
                             : text;
}

std::string describeFile(const FileReport& file) {
  constexpr size_t kMostFunctions = 12;
  constexpr size_t kMostKernels = 3;
  const std::string indent(13, ' ');
  std::string text = file.path + "\n";
  if (file.runtime != "none") {
    text += formatted("  runtime:   {}{}\n",
                      file.runtime == "stripped" ? "static, stripped" : file.runtime,
                      file.cudaVersion != 0 ? formatted(", CUDA {}", file.cudaVersion) : "");
  }
  if (!file.libraries.empty()) {
    text += formatted("  libraries: {}\n", listOf(file.libraries, SIZE_MAX));
  }
  if (file.modules != 0) {
    text += formatted("  PTX:       in {} of {} modules{}\n", file.modulesWithPtx, file.modules,
                      file.ptxTarget != 0 ? formatted(", for sm_{}", file.ptxTarget) : "");
  }
  if (file.kernels != 0) {
    text += formatted("  kernels:   {} of {} are supported\n",
                      file.kernels - file.unsupportedKernels, file.kernels);
  }
  for (const Obstacle& obstacle : file.obstacles) {
    text +=
        formatted("  {:<11}{}\n", obstacle.fatal ? "stops it:" : "limits it:", obstacle.problem);
    if (obstacle.kind == "unsupported-kernels") {
      text += formatted("{}{}\n", indent, listOf(obstacle.names, kMostKernels, "\n" + indent));
    } else if (!obstacle.names.empty()) {
      text += formatted("{}{}\n", indent, listOf(obstacle.names, kMostFunctions));
    }
    text += formatted("    cure:    {}\n", obstacle.cure);
  }
  for (const inspect::Unseen& unseen : file.unseen) {
    const bool scripts = unseen.kind == "scripts";
    text += formatted("  not seen:  {}\n{}{}\n", unseen.what, indent,
                      listOf(unseen.names, kMostFunctions, scripts ? "\n" + indent : ", "));
  }
  return text;
}

Json jsonOf(const FileReport& file) {
  const auto numberOrNull = [](uint32_t number) { return number != 0 ? Json(number) : Json(); };
  Json obstacles = Json::array();
  for (const auto& [kind, fatal, problem, cure, names] : file.obstacles) {
    obstacles.push_back(
        {{"kind", kind}, {"fatal", fatal}, {"problem", problem}, {"cure", cure}, {"names", names}});
  }
  Json unseen = Json::array();
  for (const auto& [kind, what, names] : file.unseen) {
    unseen.push_back({{"kind", kind}, {"what", what}, {"names", names}});
  }
  return {{"path", file.path},
          {"runtime", file.runtime},
          {"cuda_version", numberOrNull(file.cudaVersion)},
          {"libraries", file.libraries},
          {"modules", file.modules},
          {"modules_with_ptx", file.modulesWithPtx},
          {"ptx_target", numberOrNull(file.ptxTarget)},
          {"kernels", file.kernels},
          {"unsupported_kernels", file.unsupportedKernels},
          {"obstacles", obstacles},
          {"unseen", unseen}};
}

}  // namespace

int inspectCommand(const InspectRequest& request) {
  const std::string& path = request.path;
  const inspect::ProgramFiles found = inspect::findProgramFiles(path, progressBar("reading files"));
  const inspect::Report report =
      inspectFiles(found, workingThreads(), progressBar("reading kernels"));
  const VerdictText& verdict = kVerdicts.at(static_cast<size_t>(report.verdict));
  Json files = Json::array();
  std::string text;
  for (const FileReport& file : report.files) {
    files.push_back(jsonOf(file));
    text += describeFile(file) + "\n";
  }
  const bool hasUnseen = std::ranges::any_of(
      report.files, [](const FileReport& file) { return !file.unseen.empty(); });
  text +=
      report.verdict == inspect::Verdict::Limited && hasUnseen
          ? "The parts that are named above fail if they are used, and what was not seen may too."
          : verdict.sentence;
  std::puts((request.json ? textOf({{"path", path}, {"verdict", verdict.word}, {"files", files}}, 2)
                          : text)
                .c_str());
  return report.verdict <= inspect::Verdict::Unsure ? 0 : 1;
}

}  // namespace anywarp::cli
