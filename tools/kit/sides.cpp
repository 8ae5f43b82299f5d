#include "sides.h"

namespace anywarp::kit {

std::unique_ptr<Child> Side::start(const Words& command) const {
  Words all = launcher;
  all.insert(all.end(), command.begin(), command.end());
  return std::make_unique<Child>(all, variables);
}

Side anywarpOn(const std::string& device, const std::filesystem::path& kit,
               const std::filesystem::path& cache) {
  return {.name = "anywarp on " + device,
          .launcher = {kit / "bin/anywarp", "run", "--"},
          .variables = {"ANYWARP_DEVICE=" + device, "ANYWARP_DEVICES=2",
                        "ANYWARP_CACHE_DIR=" + cache.string(),
                        "ANYWARP_COMPILER=" + (kit / "lib/anywarp/anywarp-compile").string()}};
}

Side nvidiasCuda() { return {.name = "NVIDIA's CUDA"}; }

Side amdsRocm() { return {.name = "AMD's ROCm", .runtime = "rocm"}; }

}  // namespace anywarp::kit
