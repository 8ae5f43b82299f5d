// --query-gpu and --query-compute-apps.
#include "api/smi/fields.h"
#include "api/smi/reports.h"
#include "support/format.h"

namespace anywarp::smi {
namespace {

/// A process's name stays one cell, and is no formula to a spreadsheet.
std::string cell(std::string text) {
  if (text.find_first_of("=+-@") == 0) {
    text.insert(0, "'");
  }
  if (text.find_first_of(",\"") == std::string::npos) {
    return text;
  }
  std::string quoted = "\"";
  for (const char letter : text) {
    quoted.append(letter == '"' ? 2 : 1, letter);
  }
  return quoted + '"';
}

std::string csvLine(const Request& request, const auto& show) {
  const bool ofGpus = request.report == Request::Report::Gpus;
  std::string line;
  for (const char* separator = ""; const std::string& name : request.fields) {
    line += separator + cell(show(fieldNamed(ofGpus ? gpuFields() : processFields(), name)));
    separator = ", ";
  }
  return line + '\n';
}

}  // namespace

std::string csvHeader(const Request& request) {
  return csvLine(request, [](const Field& field) {
    return field.unit.empty() ? std::string(field.heading())
                              : formatted("{} [{}]", field.heading(), field.unit);
  });
}

std::string csvRows(const Request& request, const Snapshot& snapshot) {
  std::string text;
  const auto add = [&](const Row& row) {
    text += csvLine(request, [&](const Field& field) {
      const Value value = field.valueIn(row);
      return value && request.units ? field.textIn(row) : value.value_or("[N/A]");
    });
  };
  for (const Gpu& gpu : snapshot.gpus) {
    if (request.report == Request::Report::Gpus) {
      add({snapshot, gpu});
      continue;
    }
    for (const Process& process : gpu.processes) {
      add({snapshot, gpu, &process});
    }
  }
  return text;
}

}  // namespace anywarp::smi
