// What `anywarp inspect` finds. docs/inspect.md lists the words that stand in it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace anywarp::inspect {

struct Obstacle {
  std::string kind;
  bool fatal = false;  // for the whole file, and not just when a part of it is used
  std::string problem;
  std::string cure;
  std::vector<std::string> names;  // of the functions or kernels
};

/// A way in which a file uses CUDA that only running it would show.
struct Unseen {
  std::string kind;
  std::string what;
  std::vector<std::string> names;  // of the functions, texts or scripts that show it
};

struct FileReport {
  std::string path;
  std::string runtime = "none";
  uint32_t cudaVersion = 0;
  std::vector<std::string> libraries;  // that we replace
  uint32_t modules = 0;
  uint32_t modulesWithPtx = 0;
  uint32_t ptxTarget = 0;  // the highest
  uint32_t kernels = 0;
  uint32_t unsupportedKernels = 0;
  std::vector<Obstacle> obstacles;
  std::vector<Unseen> unseen;
};

enum class Verdict { Runs, NoCuda, Unsure, Limited, Blocked, NotAProgram };

struct Report {
  Verdict verdict = Verdict::NoCuda;
  std::vector<FileReport> files;  // those that use CUDA or have an obstacle
};

}  // namespace anywarp::inspect
