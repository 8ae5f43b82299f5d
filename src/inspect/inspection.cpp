#include "inspect/inspection.h"

#include <algorithm>

#include "inspect/kernel_survey.h"
#include "inspect/linkage.h"
#include "support/error.h"

namespace anywarp::inspect {
namespace {

struct SurveyTask {
  size_t file;
  DeviceModule module;
  ModuleSurvey survey;
  std::optional<Error> failure;
};

Obstacle& obstacleLike(FileReport& report, Obstacle wanted) {
  const auto found = std::ranges::find(report.obstacles, wanted.problem, &Obstacle::problem);
  return found != report.obstacles.end() ? *found
                                         : report.obstacles.emplace_back(std::move(wanted));
}

/// The compiler's messages end with what to do, if it knows.
Obstacle obstacleFor(const char* kind, const std::string& message, const char* usualCure) {
  const size_t end = message.rfind(". ");
  return end == std::string::npos
             ? Obstacle{kind, false, message + (message.ends_with('.') ? "" : "."), usualCure}
             : Obstacle{kind, false, message.substr(0, end + 1), message.substr(end + 2)};
}

Obstacle obstacleIn(const Error& error) {
  return error.status() == Status::NoPtx
             ? Obstacle{"no-ptx", false, "It has kernels as machine code alone, with no PTX.",
                        image::kCureForNoPtx}
             : obstacleFor("unreadable-code", error.what(), "Rebuild or reinstall it.");
}

void addSurvey(FileReport& report, const SurveyTask& task) {
  ++report.modules;
  if (task.failure) {
    obstacleLike(report, obstacleIn(*task.failure));
    return;
  }
  ++report.modulesWithPtx;
  report.kernels += task.survey.kernels;
  report.ptxTarget = std::max(report.ptxTarget, task.survey.target);
  report.unsupportedKernels += task.survey.failures.size();
  for (const auto& [kernel, cause] : task.survey.failures) {
    obstacleLike(report, obstacleFor("unsupported-kernels", cause,
                                     "Avoid these kernels, or build them without that."))
        .names.push_back(kernel);
  }
}

/// With no kernel left that runs, the obstacles to its kernels are obstacles to the file.
void judgeKernels(FileReport& report) {
  for (Obstacle& obstacle : report.obstacles) {
    if (obstacle.kind == "no-ptx" || obstacle.kind == "unreadable-code" ||
        obstacle.kind == "unsupported-kernels") {
      obstacle.fatal =
          report.kernels == report.unsupportedKernels ||
          (obstacle.kind != "unsupported-kernels" && 2 * report.modulesWithPtx < report.modules);
    }
  }
}

std::optional<Obstacle> obstacleToReading(const Binary& file) {
  const Elf64_Ehdr* header = file.header();
  const std::string_view bytes = file.elf().bytes();
  if (header != nullptr && header->e_machine == EM_CUDA && !isDeviceCodeFile(file)) {
    return {{"no-ptx", true, "It is a cubin, which is machine code alone.", image::kCureForNoPtx}};
  }
  if (file.isLoadable() && header->e_machine != EM_X86_64) {
    return {{"other-processor", true, "It is not built for x86-64.", "Rebuild it for x86-64."}};
  }
  if ((header != nullptr || bytes.starts_with(ELFMAG)) && file.elf().sections().empty()) {
    return {{"unreadable-code", true, "It is cut short, has no section table, or is not 64-bit.",
             "Rebuild or reinstall it."}};
  }
  if (file.isLoadable() || isDeviceCodeFile(file)) {
    return std::nullopt;
  }
  const bool isScript = bytes.starts_with("#!") || file.path().extension() == ".py";
  return {{"not-a-program", true,
           isScript ? "It is a script." : "It is not a program, a library, PTX or a fatbin.",
           isScript ? "Inspect the program that it starts, or its Python environment."
                    : "Name one of those, or a Python environment. Build a source file first."}};
}

bool isStopped(const FileReport& file) {
  return std::ranges::any_of(file.obstacles, &Obstacle::fatal);
}

Verdict verdictOn(const std::vector<FileReport>& files, bool isFolder) {
  if (files.empty()) {
    return Verdict::NoCuda;
  }
  if (std::ranges::all_of(files, [](const FileReport& file) { return file.obstacles.empty(); })) {
    const auto isSeen = [](const FileReport& file) { return file.unseen.empty(); };
    return std::ranges::all_of(files, isSeen) ? Verdict::Runs : Verdict::Unsure;
  }
  if (std::ranges::count(files.front().obstacles, "not-a-program", &Obstacle::kind) != 0) {
    return Verdict::NotAProgram;
  }
  // A folder is judged by where most of its device code lies.
  int64_t balance = 0;
  for (const FileReport& file : files) {
    const bool isLinked = file.runtime != "none" || !file.libraries.empty() || isStopped(file);
    balance += (isStopped(file) ? -1 : 1) * int64_t{std::max(file.modules, isLinked ? 1U : 0U)};
  }
  const bool blocked = isFolder ? balance < 0 : std::ranges::any_of(files, isStopped);
  return blocked ? Verdict::Blocked : Verdict::Limited;
}

}  // namespace

Report inspectFiles(const ProgramFiles& files, uint32_t threads, const ProgressListener& listener) {
  std::vector<FileReport> reports;
  std::vector<SurveyTask> tasks;
  std::vector<uint64_t> weights;
  for (const ProgramFile& file : files.files) {
    FileReport& report = reports.emplace_back(file.binary.path());
    const std::optional<Obstacle> obstacle = obstacleToReading(file.binary);
    if (obstacle && !files.isFolder()) {
      report.obstacles.push_back(*obstacle);
    }
    if (obstacle || file.needsRealDriver) {
      continue;
    }
    if (file.binary.isLoadable()) {
      inspectLinkage(file, files.isFolder(), report);
    }
    try {
      for (DeviceModule& module : deviceModulesOf(file.binary)) {
        weights.push_back(module.weight());
        tasks.push_back({reports.size() - 1, std::move(module)});
      }
    } catch (const Error& error) {
      obstacleLike(report, obstacleIn(error));
    }
  }

  KernelSurveyor surveyor;
  forEachInParallel(weights, threads, listener, [&](size_t index) {
    try {
      tasks[index].survey = surveyor.survey(tasks[index].module);
    } catch (const Error& error) {
      tasks[index].failure = error;
    }
  });
  for (const SurveyTask& task : tasks) {
    addSurvey(reports[task.file], task);
  }
  std::erase_if(reports, [](const FileReport& file) {
    return file.runtime == "none" && file.libraries.empty() && file.modules == 0 &&
           file.obstacles.empty() && file.unseen.empty();
  });
  if (!files.scripts.empty()) {
    reports.emplace_back(files.folder)
        .unseen.push_back({"scripts",
                           "These scripts name CUDA's driver or a compiler, and what they ask of "
                           "those is not known.",
                           files.scripts});
  }
  std::ranges::for_each(reports, judgeKernels);
  return {verdictOn(reports, files.isFolder()), std::move(reports)};
}

}  // namespace anywarp::inspect
