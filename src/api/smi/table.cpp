// What nvidia-smi prints without options. Scripts count its lines and columns.
#include "api/smi/fields.h"
#include "api/smi/reports.h"
#include "support/format.h"

namespace anywarp::smi {
namespace {

constexpr size_t kInnerWidth = 89;

std::string rule(char end, char fill) {
  return formatted("{0}{1}{0}\n", end, std::string(kInnerWidth, fill));
}

std::string columnRule(char end, char fill) {
  return formatted("{0}{1}+{2}+{3}{0}\n", end, std::string(41, fill), std::string(24, fill),
                   std::string(22, fill));
}

std::string wideLine(std::string_view text) { return formatted("|{:{}}|\n", text, kInnerWidth); }

std::string columns(std::string_view first, std::string_view second, std::string_view third) {
  return formatted("| {:39} | {:>22} | {:>20} |\n", first, second, third);
}

std::string gpuLines(const Row& row) {
  constexpr size_t kNameWidth = 30;
  const auto show = [&](const char* name) { return fieldNamed(gpuFields(), name).textIn(row, ""); };
  const std::string& name = row.gpu.name;
  const std::string shortName =
      name.size() > kNameWidth ? formatted("{:.{}}...", name, kNameWidth - 3) : name;
  return columns(formatted("{:3}  {:{}} Off", row.gpu.index, shortName, kNameWidth),
                 show("pci.bus_id") + " N/A", "N/A") +
         columns("N/A   N/A   N/A             N/A /  N/A",
                 formatted("{} / {:>9}", show("memory.used"), show("memory.total")),
                 formatted("{} {:>12}", show("utilization.gpu"), show("compute_mode"))) +
         columns("", "", "N/A") + columnRule('+', '-');
}

std::string processLine(const Row& row) {
  constexpr size_t kNameWidth = 37;
  std::string name = row.process->name;
  if (name.size() > kNameWidth) {
    size_t start = name.size() - (kNameWidth - 3);
    while (start < name.size() && (name[start] & 0xC0) == 0x80) {  // within a letter of UTF-8
      ++start;
    }
    name.replace(0, start, "...");
  }
  return wideLine(formatted("{:5}   N/A  N/A {:15}      C   {:{}} {:>8}", row.gpu.index,
                            row.process->id, name, kNameWidth,
                            fieldNamed(processFields(), "used_memory").textIn(row, "")));
}

}  // namespace

std::string table(const Snapshot& snapshot) {
  std::string gpus;
  std::string processes;
  for (const Gpu& gpu : snapshot.gpus) {
    gpus += gpuLines({snapshot, gpu});
    for (const Process& process : gpu.processes) {
      processes += processLine({snapshot, gpu, &process});
    }
  }
  return formatted("{}       This is {}, not NVIDIA's driver.\n", snapshot.localTime(), kMaker) +
         rule('+', '-') +
         wideLine(formatted(" NVIDIA-SMI {0:22} Driver Version: {0:14} CUDA Version: {1}",
                            snapshot.driverVersion, snapshot.cudaVersion)) +
         columnRule('+', '-') +
         columns("GPU  Name                 Persistence-M", "Bus-Id          Disp.A",
                 "Volatile Uncorr. ECC") +
         columns("Fan  Temp   Perf          Pwr:Usage/Cap", "Memory-Usage",
                 "GPU-Util  Compute M.") +
         columns("", "", "MIG M.") + columnRule('|', '=') + gpus + "\n" + rule('+', '-') +
         wideLine(" Processes:") +
         wideLine(formatted("{:78}GPU Memory",
                            "  GPU   GI   CI              PID   Type   Process name")) +
         wideLine(formatted("{:78}Usage", "        ID   ID")) + rule('|', '=') +
         (processes.empty() ? wideLine("  No running processes found") : processes) +
         rule('+', '-');
}

}  // namespace anywarp::smi
