// -q, as text or as XML.
#include <strings.h>

#include <algorithm>
#include <array>

#include "api/smi/fields.h"
#include "api/smi/reports.h"
#include "support/error.h"

namespace anywarp::smi {
namespace {

/// What -d takes. Most have nothing to show.
constexpr auto kTopics = std::to_array<const char*>(
    {"MEMORY", "UTILIZATION", "ECC", "TEMPERATURE", "POWER", "CLOCK", "COMPUTE", "PIDS",
     "PERFORMANCE", "SUPPORTED_CLOCKS", "PAGE_RETIREMENT", "ACCOUNTING", "ENCODER_STATS",
     "FBC_STATS", "ROW_REMAPPER", "VOLTAGE", "RESET_STATUS"});

/// A thing's name for people, and in XML.
struct Label {
  const char* text;
  const char* tag;
};

struct Item {
  Label label;
  const char* field;
};

struct Section {
  const char* topic;  // empty for what only the whole report has
  Label label;        // null for items that stand alone
  std::vector<Item> items;
};

std::vector<Section> gpuSections() {
  return {
      {"",
       {},
       {{{"Product Name", "product_name"}, "name"},
        {{"Display Mode", "display_mode"}, "display_mode"},
        {{"Display Active", "display_active"}, "display_active"},
        {{"Persistence Mode", "persistence_mode"}, "persistence_mode"},
        {{"Serial Number", "serial"}, "serial"},
        {{"GPU UUID", "uuid"}, "uuid"},
        {{"Minor Number", "minor_number"}, "index"},
        {{"VBIOS Version", "vbios_version"}, "vbios_version"},
        {{"Fan Speed", "fan_speed"}, "fan.speed"}}},
      {"",
       {"MIG Mode", "mig_mode"},
       {{{"Current", "current_mig"}, "mig.mode.current"},
        {{"Pending", "pending_mig"}, "mig.mode.pending"}}},
      {"",
       {"PCI", "pci"},
       {{{"Bus", "pci_bus"}, "pci.bus"},
        {{"Device", "pci_device"}, "pci.device"},
        {{"Domain", "pci_domain"}, "pci.domain"},
        {{"Device Id", "pci_device_id"}, "pci.device_id"},
        {{"Bus Id", "pci_bus_id"}, "pci.bus_id"},
        {{"Sub System Id", "pci_sub_system_id"}, "pci.sub_device_id"}}},
      {"PERFORMANCE", {}, {{{"Performance State", "performance_state"}, "pstate"}}},
      {"MEMORY",
       {"FB Memory Usage", "fb_memory_usage"},
       {{{"Total", "total"}, "memory.total"},
        {{"Reserved", "reserved"}, "memory.reserved"},
        {{"Used", "used"}, "memory.used"},
        {{"Free", "free"}, "memory.free"}}},
      {"COMPUTE", {}, {{{"Compute Mode", "compute_mode"}, "compute_mode"}}},
      {"UTILIZATION",
       {"Utilization", "utilization"},
       {{{"GPU", "gpu_util"}, "utilization.gpu"},
        {{"Memory", "memory_util"}, "utilization.memory"},
        {{"Encoder", "encoder_util"}, "utilization.encoder"},
        {{"Decoder", "decoder_util"}, "utilization.decoder"}}},
      {"ECC",
       {"ECC Mode", "ecc_mode"},
       {{{"Current", "current_ecc"}, "ecc.mode.current"},
        {{"Pending", "pending_ecc"}, "ecc.mode.pending"}}},
      {"TEMPERATURE",
       {"Temperature", "temperature"},
       {{{"GPU Current Temp", "gpu_temp"}, "temperature.gpu"},
        {{"Memory Current Temp", "memory_temp"}, "temperature.memory"}}},
      {"POWER",
       {"GPU Power Readings", "gpu_power_readings"},
       {{{"Average Power Draw", "average_power_draw"}, "power.draw.average"},
        {{"Instantaneous Power Draw", "instant_power_draw"}, "power.draw.instant"},
        {{"Current Power Limit", "current_power_limit"}, "power.limit"}}},
      {"CLOCK",
       {"Clocks", "clocks"},
       {{{"Graphics", "graphics_clock"}, "clocks.gr"},
        {{"SM", "sm_clock"}, "clocks.sm"},
        {{"Memory", "mem_clock"}, "clocks.mem"}}},
      {"CLOCK",
       {"Max Clocks", "max_clocks"},
       {{{"Graphics", "graphics_clock"}, "clocks.max.gr"},
        {{"SM", "sm_clock"}, "clocks.max.sm"},
        {{"Memory", "mem_clock"}, "clocks.max.mem"}}},
  };
}

std::string escapedForXml(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    switch (letter) {
      case '&':
        escaped += "&amp;";
        break;
      case '<':
        escaped += "&lt;";
        break;
      case '>':
        escaped += "&gt;";
        break;
      default:
        escaped += letter;
    }
  }
  return escaped;
}

class Outline {
 public:
  explicit Outline(bool xml) : xml_(xml) {}

  void item(Label label, std::string_view value) {
    constexpr size_t kColon = 42;
    line(xml_ ? formatted("<{0}>{1}</{0}>", label.tag, escapedForXml(value))
              : formatted("{:{}}: {}", label.text, kColon - depth_ * 4, value));
  }

  /// One without a text shows only in XML.
  void group(Label label, const auto& fill, std::string_view id = "") {
    const size_t step = xml_ || label.text != nullptr ? 1 : 0;
    if (xml_) {
      line(id.empty() ? formatted("<{}>", label.tag) : formatted("<{} id=\"{}\">", label.tag, id));
    } else if (label.text != nullptr) {
      line(id.empty() ? label.text : formatted("{} {}", label.text, id));
    }
    depth_ += step;
    fill();
    depth_ -= step;
    if (xml_) {
      line(formatted("</{}>", label.tag));
    }
  }

  void gap() { text_ += '\n'; }
  const std::string& text() const { return text_; }

 private:
  void line(std::string_view content) {
    text_.append(xml_ ? depth_ : depth_ * 4, xml_ ? '\t' : ' ').append(content) += '\n';
  }

  bool xml_;
  size_t depth_ = 0;
  std::string text_;
};

bool isTopic(const std::string& given, const char* topic) {
  return strcasecmp(given.c_str(), topic) == 0;
}

bool wantsTopic(const Request& request, const char* topic) {
  return request.topics.empty() ||
         std::ranges::any_of(request.topics, [&](auto& given) { return isTopic(given, topic); });
}

void addProcesses(Outline& outline, const Snapshot& snapshot, const Gpu& gpu) {
  for (const Process& process : gpu.processes) {
    outline.group({nullptr, "process_info"}, [&] {
      outline.item({"Process ID", "pid"}, std::to_string(process.id));
      outline.item({"    Type", "type"}, "C");
      outline.item({"    Name", "process_name"}, process.name);
      outline.item({"    Used GPU Memory", "used_memory"},
                   fieldNamed(processFields(), "used_memory").textIn({snapshot, gpu, &process}));
    });
  }
}

void addGpu(Outline& outline, const Request& request, const Row& row) {
  for (const Section& section : gpuSections()) {
    const auto addItems = [&] {
      for (const auto& [label, field] : section.items) {
        outline.item(label, fieldNamed(gpuFields(), field).textIn(row));
      }
    };
    if (wantsTopic(request, section.topic)) {
      section.label.tag != nullptr ? outline.group(section.label, addItems) : addItems();
    }
  }
  if (!wantsTopic(request, "PIDS")) {
    return;
  }
  if (row.gpu.processes.empty() && !request.xml) {
    outline.item({"Processes", "processes"}, "None");
  } else {
    outline.group({"Processes", "processes"}, [&] { addProcesses(outline, row.system, row.gpu); });
  }
}

}  // namespace

std::string details(const Request& request, const Snapshot& snapshot) {
  for (const std::string& given : request.topics) {
    if (std::ranges::none_of(kTopics, [&](const char* topic) { return isTopic(given, topic); })) {
      fail(Status::InvalidValue, "'{}' is not a topic that -d takes", given);
    }
  }
  Outline outline(request.xml);
  outline.group({nullptr, "nvidia_smi_log"}, [&] {
    outline.item({"Timestamp", "timestamp"}, snapshot.localTime());
    outline.item({"Driver Version", "driver_version"}, snapshot.driverVersion);
    outline.item({"CUDA Version", "cuda_version"}, snapshot.cudaVersion);
    outline.item({"Provided By", "provided_by"}, kMaker);
    outline.gap();
    outline.item({"Attached GPUs", "attached_gpus"}, std::to_string(snapshot.deviceCount));
    for (const Gpu& gpu : snapshot.gpus) {
      outline.group(
          {"GPU", "gpu"}, [&] { addGpu(outline, request, {snapshot, gpu}); }, gpu.pci.busId);
      outline.gap();
    }
  });
  return (request.xml ? "<?xml version=\"1.0\" ?>\n"
                      : "\n==============NVSMI LOG==============\n\n") +
         outline.text();
}

}  // namespace anywarp::smi
