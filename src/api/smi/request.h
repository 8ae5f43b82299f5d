// The command line, whose options are those of NVIDIA's nvidia-smi.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

namespace anywarp::smi {

struct Request {
  enum class Report {
    Table,
    List,
    Details,
    Gpus,
    Processes,
    Version,
    Help,
    GpuFields,
    ProcessFields,
  };

  Report report = Report::Table;
  std::vector<std::string> devices;  // empty: all
  std::string file;                  // empty: standard output
  std::optional<std::chrono::milliseconds> period;

  // For Report::Gpus and Report::Processes.
  std::vector<std::string> fields;
  bool header = true;
  bool units = true;

  // For Report::Details.
  std::vector<std::string> topics;  // empty: all
  bool xml = false;
};

/// Throws Status::InvalidValue, or Status::NotSupported for what only NVIDIA's can do.
Request parseRequest(std::vector<std::string> arguments);

}  // namespace anywarp::smi
