#include "api/smi/fields.h"

#include <array>
#include <ranges>

#include "support/error.h"
#include "support/sizes.h"

namespace anywarp::smi {
namespace {

Value timestamp(const Row& row) {
  using namespace std::chrono;
  const auto sinceEpoch = duration_cast<milliseconds>(row.system.time.time_since_epoch());
  return formatted("{}.{:03}", row.system.localTime("%Y/%m/%d %H:%M:%S"),
                   sinceEpoch.count() % 1000);
}

Value gpuName(const Row& row) { return row.gpu.name; }
Value gpuUuid(const Row& row) { return row.gpu.uuid; }
Value busId(const Row& row) { return row.gpu.pci.busId; }
Value megahertz(const Row& row) { return std::to_string(row.gpu.megahertz); }
Value mebibytes(uint64_t bytes) { return std::to_string(bytes / kMebibyte); }

template <unsigned nvmlUtilization_t::* kRate>
Value percentage(const Row& row) {
  return row.gpu.utilization ? Value(std::to_string(*row.gpu.utilization.*kRate)) : std::nullopt;
}

template <unsigned nvmlPciInfo_t::* kNumber, int kDigits>
Value pciNumber(const Row& row) {
  return formatted("0x{:0{}X}", row.gpu.pci.*kNumber, kDigits);
}

constexpr auto kGpuFields = std::to_array<Field>({
    {"timestamp", "", timestamp},
    {"driver_version", "", [](const Row& row) -> Value { return row.system.driverVersion; }},
    {"count", "", [](const Row& row) -> Value { return std::to_string(row.system.deviceCount); }},
    {"index", "", [](const Row& row) -> Value { return std::to_string(row.gpu.index); }},
    {"name gpu_name", "", gpuName},
    {"uuid gpu_uuid", "", gpuUuid},
    {"pci.bus_id gpu_bus_id", "", busId},
    {"pci.domain", "", pciNumber<&nvmlPciInfo_t::domain, 4>},
    {"pci.bus", "", pciNumber<&nvmlPciInfo_t::bus, 2>},
    {"pci.device", "", pciNumber<&nvmlPciInfo_t::device, 2>},
    {"pci.device_id", "", pciNumber<&nvmlPciInfo_t::pciDeviceId, 8>},
    {"pci.sub_device_id", "", pciNumber<&nvmlPciInfo_t::pciSubSystemId, 8>},
    {"compute_cap", "", [](const Row& row) -> Value { return row.gpu.capability; }},
    {"compute_mode", "", [](const Row& /*row*/) -> Value { return "Default"; }},
    {"persistence_mode", "", [](const Row& /*row*/) -> Value { return "Disabled"; }},
    {"memory.total", "MiB", [](const Row& row) { return mebibytes(row.gpu.memory.total); }},
    {"memory.reserved", "MiB", [](const Row& /*row*/) { return mebibytes(0); }},
    {"memory.used", "MiB", [](const Row& row) { return mebibytes(row.gpu.memory.used); }},
    {"memory.free", "MiB", [](const Row& row) { return mebibytes(row.gpu.memory.free); }},
    {"utilization.gpu", "%", percentage<&nvmlUtilization_t::gpu>},
    {"utilization.memory", "%", percentage<&nvmlUtilization_t::memory>},
    {"clocks.current.graphics clocks.gr", "MHz", megahertz},
    {"clocks.current.sm clocks.sm", "MHz", megahertz},
    {"clocks.max.graphics clocks.max.gr", "MHz", megahertz},
    {"clocks.max.sm", "MHz", megahertz},

    {"serial gpu_serial"},
    {"vbios_version"},
    {"display_mode"},
    {"display_attached"},
    {"display_active"},
    {"addressing_mode"},
    {"pstate"},
    {"gpu_recovery_action"},
    {"fan.speed", "%"},
    {"temperature.gpu"},
    {"temperature.gpu.tlimit"},
    {"temperature.memory"},
    {"utilization.encoder", "%"},
    {"utilization.decoder", "%"},
    {"utilization.jpeg", "%"},
    {"utilization.ofa", "%"},
    {"power.management"},
    {"power.draw", "W"},
    {"power.limit", "W"},
    {"power.default_limit", "W"},
    {"power.min_limit", "W"},
    {"power.max_limit", "W"},
    {"enforced.power.limit", "W"},
    {"clocks.current.memory clocks.mem", "MHz"},
    {"clocks.current.video clocks.video", "MHz"},
    {"clocks.max.memory clocks.max.mem", "MHz"},

    {"power.draw. module.", "W"},
    {"clocks.applications. clocks.default_applications.", "MHz"},
    {"protected_memory.", "MiB"},
    {"accounting. c2c. driver_model. ecc. encoder.stats. fabric. gom. gpu_operation_mode. gsp."},
    {"inforom. mig. pcie.link. platform. remapped_rows. reset_status. retired_pages."},
    {"clocks_event_reasons. clocks_event_reasons_counters. clocks_throttle_reasons."},
    {"vgpu_device_capability. vgpu_driver_capability."},
});

constexpr auto kProcessFields = std::to_array<Field>({
    {"timestamp", "", timestamp},
    {"gpu_name", "", gpuName},
    {"gpu_uuid", "", gpuUuid},
    {"gpu_bus_id", "", busId},
    {"pid", "", [](const Row& row) -> Value { return std::to_string(row.process->id); }},
    {"process_name name", "", [](const Row& row) -> Value { return row.process->name; }},
    {"used_gpu_memory used_memory", "MiB",
     [](const Row& row) { return mebibytes(row.process->memoryBytes); }},
    {"gpu_serial"},
});

}  // namespace

std::string Field::textIn(const Row& row, std::string_view beforeUnit) const {
  const Value value = valueIn(row);
  return value ? formatted("{}{}{}", *value, unit.empty() ? "" : beforeUnit, unit) : "N/A";
}

std::span<const Field> gpuFields() { return kGpuFields; }

std::span<const Field> processFields() { return kProcessFields; }

Field fieldNamed(std::span<const Field> fields, std::string_view name) {
  for (const Field& field : fields) {
    for (const auto word : std::views::split(field.names, ' ')) {
      const std::string_view known(word.begin(), word.end());
      if (known.ends_with('.') && name.starts_with(known)) {
        return {name, field.unit};
      }
      if (name == known) {
        return field;
      }
    }
  }
  fail(Status::InvalidValue, "'{}' is not a valid field to query", name);
}

}  // namespace anywarp::smi
