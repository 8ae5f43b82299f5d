// The names and numbers are those of the kernel's kfd_topology.c and kfd_sysfs.h.
#include "driver/topology.h"

#include <unistd.h>

#include <fstream>
#include <initializer_list>
#include <utility>

namespace simulator {
namespace {

namespace fs = std::filesystem;

using Properties = std::initializer_list<std::pair<const char*, uint64_t>>;

constexpr uint64_t kFirstSimdId = 0x8000'1000;
constexpr uint32_t kPciExpress = 2;
constexpr uint32_t kXgmi = 11;

std::ofstream create(const fs::path& file) {
  fs::create_directories(file.parent_path());
  std::ofstream stream;
  stream.exceptions(std::ios::failbit | std::ios::badbit);
  stream.open(file);
  return stream;
}

void write(const fs::path& file, Properties properties) {
  std::ofstream stream = create(file);
  for (const auto& [name, value] : properties) {
    stream << name << ' ' << value << '\n';
  }
}

void writeLink(const fs::path& links, uint32_t number, uint32_t type, uint32_t from, uint32_t to) {
  const uint32_t weight = type == kXgmi ? 15 : (from != 0 && to != 0 ? 2 : 1) * 20;
  write(links / std::to_string(number) / "properties", {{"type", type},
                                                        {"node_from", from},
                                                        {"node_to", to},
                                                        {"weight", weight},
                                                        {"min_bandwidth", 50000},
                                                        {"max_bandwidth", 50000},
                                                        {"flags", 1}});
}

void writeHost(const Machine& machine, const fs::path& node) {
  create(node / "gpu_id") << "0\n";
  write(node / "properties", {{"cpu_cores_count", sysconf(_SC_NPROCESSORS_ONLN)},
                              {"simd_count", 0},
                              {"mem_banks_count", 1},
                              {"caches_count", 0},
                              {"io_links_count", machine.cards},
                              {"p2p_links_count", 0},
                              {"cpu_core_id_base", 0},
                              {"max_engine_clk_ccompute", 3000}});
  write(node / "mem_banks/0/properties",
        {{"heap_type", 0},
         {"size_in_bytes", sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)},
         {"width", 64},
         {"mem_clk_max", 3200}});
  for (uint32_t card = 0; card < machine.cards; ++card) {
    writeLink(node / "io_links", card, kPciExpress, 0, card + 1);
  }
}

uint32_t capabilityOf(const Model& model) {
  constexpr uint32_t kFourWatchPoints = 0x280;
  constexpr uint32_t kAqlDoorbells = 2 << 12;
  constexpr uint32_t kTrapDebugging = 7 << 15 | 1 << 29;
  constexpr uint32_t kSramEcc = 1 << 26;
  constexpr uint32_t kSvmApi = 1 << 27;
  return kFourWatchPoints | kAqlDoorbells | kTrapDebugging | kSvmApi |
         (model.hasFabric ? kSramEcc : 0);
}

void writeCard(const Machine& machine, uint32_t card, const fs::path& node) {
  const Model& model = *machine.model;
  const uint32_t peers = machine.hasPeers ? machine.cards - 1 : 0;
  const uint32_t fabricLinks = model.hasFabric ? peers : 0;
  const uint32_t simds = model.isRadeon() ? 2 : 4;
  const uint32_t arrays = model.isRadeon() ? 2 : 1;
  const uint64_t firstSimd = kFirstSimdId + 0x1000 * card;
  create(node / "gpu_id") << Machine::idOf(card) << '\n';
  write(node / "properties", {{"cpu_cores_count", 0},
                              {"simd_count", machine.computeUnits * simds},
                              {"mem_banks_count", 1},
                              {"caches_count", 1},
                              {"io_links_count", 1 + fabricLinks},
                              {"p2p_links_count", peers - fabricLinks},
                              {"simd_id_base", firstSimd},
                              {"max_waves_per_simd", model.wavesPerSimd},
                              {"lds_size_in_kb", 64},
                              {"num_gws", 64},
                              {"wave_front_size", model.isRadeon() ? 32 : 64},
                              {"array_count", arrays},
                              {"simd_arrays_per_engine", arrays},
                              {"cu_per_simd_array", machine.computeUnits / arrays},
                              {"simd_per_cu", simds},
                              {"max_slots_scratch_cu", 32},
                              {"gfx_target_version", model.version},
                              {"vendor_id", 0x1002},
                              {"device_id", model.deviceId},
                              {"location_id", (card + 3) << 8},
                              {"domain", 0},
                              {"drm_render_minor", kFirstRenderMinor + card},
                              {"hive_id", fabricLinks != 0 ? 0x51de : 0},
                              {"num_sdma_engines", 2},
                              {"num_sdma_xgmi_engines", model.version > 90006 && model.hasFabric},
                              {"num_sdma_queues_per_engine", 8},
                              {"num_cp_queues", model.isRadeon() ? 8 : 24},
                              {"max_engine_clk_fcompute", model.megahertz},
                              {"fw_version", 550},
                              {"capability", capabilityOf(model)},
                              {"sdma_fw_version", 20},
                              {"unique_id", 0xa11ce000 + card},
                              {"num_xcc", 1}});
  // With a small BAR the host cannot reach the memory, and nor can peers.
  write(node / "mem_banks/0/properties", {{"heap_type", machine.hasPeers ? 1 : 2},
                                          {"size_in_bytes", uint64_t{machine.mebibytes} << 20},
                                          {"width", model.busBits},
                                          {"mem_clk_max", 1600}});
  write(node / "caches/0/properties", {{"processor_id_low", firstSimd},
                                       {"level", 2},
                                       {"size", model.cacheKibibytes},
                                       {"cache_line_size", 128},
                                       {"type", 9}});
  writeLink(node / "io_links", 0, kPciExpress, card + 1, 0);
  for (uint32_t peer = 0; peer < peers; ++peer) {
    const uint32_t to = peer + (peer < card ? 1 : 2);
    if (model.hasFabric) {
      writeLink(node / "io_links", peer + 1, kXgmi, card + 1, to);
    } else {
      writeLink(node / "p2p_links", peer, kPciExpress, card + 1, to);
    }
  }
}

}  // namespace

void writeTopology(const Machine& machine, const fs::path& folder) {
  create(folder / "generation_id") << "1\n";
  write(folder / "system_properties", {{"platform_oem", 0}, {"platform_id", 0}});
  writeHost(machine, folder / "nodes/0");
  for (uint32_t card = 0; card < machine.cards; ++card) {
    writeCard(machine, card, folder / "nodes" / std::to_string(card + 1));
  }
}

}  // namespace simulator
