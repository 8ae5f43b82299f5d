#include "api/smi/request.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <array>
#include <string_view>

#include "support/error.h"

namespace anywarp::smi {
namespace {

using Report = Request::Report;

/// NVIDIA's other commands, and its options that change a device.
constexpr auto kUnavailable = std::to_array<std::string_view>({
    // clang-format off
    "c2c", "clocks", "conf-compute", "daemon", "dmon", "drain", "mig", "nvlink", "pci", "pmon",
    "replay", "stats", "topo", "vgpu",
    "-ac", "--applications-clocks", "-am", "--accounting-mode", "-c", "--compute-mode",
    "-e", "--ecc-config", "-lgc", "--lock-gpu-clocks", "-lmc", "--lock-memory-clocks",
    "-mig", "--multi-instance-gpu", "-p", "--reset-ecc-errors", "-pl", "--power-limit",
    "-pm", "--persistence-mode", "-r", "--gpu-reset", "-rac", "--reset-applications-clocks",
    "-rgc", "--reset-gpu-clocks", "-rmc", "--reset-memory-clocks", "-u", "--unit",
    "--query-accounted-apps", "--query-remapped-rows", "--query-retired-pages",
    "--query-supported-clocks",
    // clang-format on
});

void addReports(CLI::App& command, Request& request) {
  const auto choose = [&](Report report) {
    if (request.report != Report::Table && request.report != report) {
      fail(Status::InvalidValue, "ask for one report at a time");
    }
    request.report = report;
  };
  for (const auto& [names, report] : {
           std::pair{"-L,--list-gpus", Report::List},
           std::pair{"-q,-a,--query", Report::Details},
           std::pair{"--version", Report::Version},
           std::pair{"-h,--help", Report::Help},
           std::pair{"--help-query-gpu", Report::GpuFields},
           std::pair{"--help-query-compute-apps", Report::ProcessFields},
       }) {
    command.add_flag_callback(names, [=] { choose(report); });
  }
  for (const auto& [name, report] : {std::pair{"--query-gpu", Report::Gpus},
                                     std::pair{"--query-compute-apps", Report::Processes}}) {
    command.add_option(name, request.fields)
        ->delimiter(',')
        ->each([=](const std::string& /*field*/) { choose(report); });
  }
}

void addLoop(CLI::App& command, Request& request, const char* names, std::chrono::milliseconds unit,
             const char* usual) {
  const auto take = [&request, unit](int count) {
    if (count <= 0) {
      fail(Status::InvalidValue, "the time between reports must be more than 0");
    }
    request.period = count * unit;
  };
  command.add_option_function<int>(names, take)->expected(0, 1)->default_str(usual);
}

void applyFormat(Request& request, const std::vector<std::string>& words) {
  for (const std::string& word : words) {
    if (word == "noheader") {
      request.header = false;
    } else if (word == "nounits") {
      request.units = false;
    } else if (word != "csv") {
      fail(Status::InvalidValue, "--format takes csv, noheader and nounits, not '{}'", word);
    }
  }
}

}  // namespace

Request parseRequest(std::vector<std::string> arguments) {
  for (std::string& argument : arguments) {
    const std::string name = argument.substr(0, argument.find('='));
    if (std::ranges::count(kUnavailable, name) != 0) {
      fail(Status::NotSupported, "'{}' is not available on anywarp's devices", name);
    }
    // CLI11 would read it as -l with a value.
    if (name == "-lms") {
      argument.replace(0, name.size(), "--loop-ms");
    }
  }
  Request request;
  std::vector<std::string> format;
  CLI::App command;
  command.set_help_flag();
  addReports(command, request);
  addLoop(command, request, "-l,--loop", std::chrono::seconds(1), "5");
  addLoop(command, request, "--loop-ms", std::chrono::milliseconds(1), "100");
  command.add_option("-i,--id", request.devices)->delimiter(',');
  command.add_option("-f,--filename", request.file);
  command.add_option("--format", format)->delimiter(',');
  command.add_option("-d,--display", request.topics)->delimiter(',');
  command.add_flag("-x,--xml-format", request.xml);
  try {
    std::ranges::reverse(arguments);  // as CLI11 takes them
    command.parse(arguments);
  } catch (const CLI::ParseError& error) {
    fail(Status::InvalidValue, "{}", error.what());
  }
  for (std::vector<std::string>* list : {&request.devices, &request.fields, &format}) {
    for (std::string& word : *list) {
      word.erase(0, word.find_first_not_of(" ="));
    }
  }
  applyFormat(request, format);
  if ((request.xml || !request.topics.empty()) && request.report != Report::Details) {
    fail(Status::InvalidValue, "-x and -d go with -q");
  }
  return request;
}

}  // namespace anywarp::smi
