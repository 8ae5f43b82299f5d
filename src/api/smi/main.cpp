// nvidia-smi, for the scripts that ask it whether there is a GPU, and for people who watch one.
#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <thread>

#include "api/smi/fields.h"
#include "api/smi/reports.h"
#include "support/error.h"
#include "support/file.h"

namespace anywarp::smi {
namespace {

using Report = Request::Report;

constexpr const char* kUsage = R"(It shows anywarp's devices in the forms of NVIDIA's nvidia-smi.

  nvidia-smi                              a table of the devices and their processes
  nvidia-smi -L                           each device's name and UUID
  nvidia-smi -q [-x] [-d TOPIC,...]       details, or with -x the same as XML
  nvidia-smi --query-gpu=FIELD,...        a row for each device; see --help-query-gpu
  nvidia-smi --query-compute-apps=FIELD,...
                                          a row for each process; see --help-query-compute-apps
  nvidia-smi --version

  --format=csv[,noheader][,nounits]       for those rows
  -i, --id=DEVICE,...                     only these, by index, UUID or PCI address
  -f, --filename=FILE                     write there
  -l, --loop[=SECONDS]                    repeat until interrupted
  -lms, --loop-ms[=MILLISECONDS]
)";

std::string fieldList(std::span<const Field> fields) {
  std::string text = "Each line is one field's names. One that ends in a dot starts a family.\n\n";
  for (const Field& field : fields) {
    text += formatted("{}{}\n", field.names, field.read == nullptr ? "  (always [N/A])" : "");
  }
  return text;
}

std::string deviceList(const Snapshot& snapshot) {
  std::string text;
  for (const Gpu& gpu : snapshot.gpus) {
    text += formatted("GPU {}: {} (UUID: {})\n", gpu.index, gpu.name, gpu.uuid);
  }
  return text;
}

std::string versions(const Snapshot& snapshot) {
  return formatted(
      "NVIDIA-SMI version  : {0}\nNVML version        : {0}\nDRIVER version      : {0}\n"
      "CUDA Version        : {1}\nProvided by         : {2}\n",
      snapshot.driverVersion, snapshot.cudaVersion, kMaker);
}

std::string report(const Request& request, bool first) {
  switch (request.report) {
    case Report::Help:
      return formatted("This is the nvidia-smi of {}. {}", kMaker, kUsage);
    case Report::GpuFields:
      return fieldList(gpuFields());
    case Report::ProcessFields:
      return fieldList(processFields());
    case Report::Version:
      return versions(takeSnapshot({}));
    case Report::List:
      return deviceList(takeSnapshot(request.devices));
    case Report::Details:
      return details(request, takeSnapshot(request.devices));
    case Report::Gpus:
    case Report::Processes: {
      const std::string header = csvHeader(request);  // checks the fields, even if no row follows
      return (first && request.header ? header : "") +
             csvRows(request, takeSnapshot(request.devices));
    }
    case Report::Table:
      break;
  }
  return table(takeSnapshot(request.devices));
}

void run(const Request& request) {
  // A bad request leaves the file as it was.
  std::string text = report(request, /*first=*/true);
  const File output(request.file.empty()
                        ? dup(STDOUT_FILENO)
                        : open(request.file.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0666));
  // It is how a loop is meant to end.
  std::signal(SIGINT, [](int /*signal*/) { _exit(0); });
  while (output && output.write(text)) {
    if (!request.period) {
      return;
    }
    std::this_thread::sleep_for(*request.period);
    text = report(request, /*first=*/false);
  }
  fail(Status::OperatingSystem, "cannot write to {}: {}",
       request.file.empty() ? "standard output" : request.file, std::strerror(errno));
}

/// As NVIDIA's manual numbers them.
int exitStatusFor(Status status) {
  switch (status) {
    case Status::InvalidValue:
      return 2;
    case Status::NotSupported:
      return 3;
    case Status::NotFound:
      return 6;
    default:
      return 255;
  }
}

}  // namespace
}  // namespace anywarp::smi

int main(int argc, char** argv) {
  using namespace anywarp;
  try {
    smi::run(smi::parseRequest({argv + 1, argv + argc}));
    return 0;
  } catch (const Error& error) {
    std::fprintf(stderr, "nvidia-smi (anywarp): %s.%s\n", error.what(),
                 error.status() == Status::InvalidValue ? " See `nvidia-smi -h`." : "");
    return smi::exitStatusFor(error.status());
  } catch (const std::exception& error) {
    std::fprintf(stderr, "nvidia-smi (anywarp): %s\n", error.what());
    return smi::exitStatusFor(Status::OperatingSystem);
  }
}
