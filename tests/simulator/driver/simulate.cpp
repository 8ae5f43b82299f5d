// Runs a command on a machine that seems to have AMD GPUs. See docs/simulator.md.
#include <getopt.h>
#include <unistd.h>

#include <charconv>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <iostream>
#include <random>
#include <stdexcept>
#include <vector>

#include "driver/topology.h"

namespace simulator {
namespace {

namespace fs = std::filesystem;

constexpr const char* kUsage = R"(usage: simulate [OPTION...] GFX COMMAND...

  GFX               gfx906, gfx90a, gfx942, gfx1030, gfx1100 or gfx1201
  --cards N         how many there are (1)
  --units N         compute units on each, an even number (4)
  --memory MIB      memory on each (8192)
  --seed N          of the order in which waves run (0)
  --counts FILE     append a line of JSON with each dispatch's counts
  --interface N     the kernel's driver has version 1.N (17)
  --no-peers        cards cannot reach each other's memory
  --no-permission   the user may not open /dev/kfd
)";

uint32_t numberIn(std::string_view text, uint32_t least, uint32_t most) {
  uint32_t number = 0;
  const auto [end, problem] = std::from_chars(text.begin(), text.end(), number);
  if (problem != std::errc{} || end != text.end() || number < least || number > most) {
    throw std::invalid_argument("'" + std::string(text) + "' is not a number from " +
                                std::to_string(least) + " to " + std::to_string(most));
  }
  return number;
}

/// Leaves `optind` at the first argument that is no option.
void readOptions(int count, char** arguments, Machine& machine) {
  static constexpr std::array<option, 10> kOptions{{{"cards", required_argument, nullptr, 'c'},
                                                    {"units", required_argument, nullptr, 'u'},
                                                    {"memory", required_argument, nullptr, 'm'},
                                                    {"seed", required_argument, nullptr, 's'},
                                                    {"counts", required_argument, nullptr, 'f'},
                                                    {"interface", required_argument, nullptr, 'i'},
                                                    {"no-peers", no_argument, nullptr, 'p'},
                                                    {"no-permission", no_argument, nullptr, 'd'},
                                                    {"help", no_argument, nullptr, 'h'}}};
  for (int name = 0; (name = getopt_long(count, arguments, "+", kOptions.data(), nullptr)) > 0;) {
    switch (name) {
      case 'c':
        machine.cards = numberIn(optarg, 1, 8);
        break;
      case 'u':
        machine.computeUnits = numberIn(optarg, 2, 304);
        break;
      case 'm':
        machine.mebibytes = numberIn(optarg, 64, 1 << 18);
        break;
      case 's':
        setenv(kSeedVariable, std::to_string(numberIn(optarg, 0, UINT32_MAX)).c_str(), 1);
        break;
      case 'f':
        setenv(kCountsVariable, fs::absolute(optarg).c_str(), 1);
        break;
      case 'i':
        machine.interface = numberIn(optarg, 1, 17);
        break;
      case 'p':
        machine.hasPeers = false;
        break;
      case 'd':
        machine.isPermitted = false;
        break;
      case 'h':
        std::cout << kUsage;
        std::exit(0);
      default:
        throw std::invalid_argument("see --help");
    }
  }
}

void writeGarbage(const fs::path& file) {
  std::vector<uint64_t> words(kGarbageBytes / sizeof(uint64_t));
  std::ranges::generate(words, std::mt19937_64());
  std::ofstream(file).write(reinterpret_cast<const char*>(words.data()), kGarbageBytes);
}

/// Runs share it. It appears all at once, and is made anew when this program has changed.
fs::path folderFor(const Machine& machine, const fs::path& program) {
  std::string name = machine.describe();
  std::ranges::replace(name, ' ', '-');
  const fs::path parent = program.parent_path() / "machines";
  const auto built = static_cast<uint32_t>(fs::last_write_time(program).time_since_epoch().count());
  fs::path folder = parent / std::to_string(built) / name;
  if (!fs::exists(folder)) {
    const fs::path draft = folder.string() + "." + std::to_string(getpid());
    writeTopology(machine, draft / "topology");
    writeGarbage(draft / "garbage");
    std::ofstream(draft / "machine") << machine.describe() << '\n';
    // It stands for /dev/kfd in what only looks at that.
    std::ofstream(draft / (machine.isPermitted ? "node" : "forbidden-node")).close();
    std::error_code anotherWasFirst;
    fs::rename(draft, folder, anotherWasFirst);
    fs::remove_all(draft);
  }
  return folder;
}

void appendToList(const char* variable, const std::string& item) {
  const char* others = std::getenv(variable);
  setenv(variable, (others != nullptr ? others + (":" + item) : item).c_str(), 1);
}

void preload(const fs::path& library) {
  // The loader splits that list at spaces too.
  const bool hasSpace = library.string().find(' ') != std::string::npos;
  appendToList("LD_PRELOAD", hasSpace ? library.filename() : library);
  if (hasSpace) {
    appendToList("LD_LIBRARY_PATH", library.parent_path());
  }
}

[[noreturn]] void run(int count, char** arguments) {
  Machine machine;
  readOptions(count, arguments, machine);
  machine.model = optind < count ? findModel(arguments[optind++]) : nullptr;
  readOptions(count, arguments, machine);
  if (machine.model == nullptr || optind == count || machine.computeUnits % 2 != 0) {
    std::cerr << kUsage;
    std::exit(2);
  }
  const fs::path program = fs::read_symlink("/proc/self/exe");
  setenv(kFolderVariable, folderFor(machine, program).c_str(), 1);
  preload(program.parent_path() / "libsimulator_shim.so");
  execvp(arguments[optind], &arguments[optind]);
  std::cerr << "simulate: cannot run " << arguments[optind] << ": " << std::strerror(errno) << '\n';
  std::exit(127);
}

}  // namespace
}  // namespace simulator

int main(int count, char** arguments) try {
  simulator::run(count, arguments);
} catch (const std::exception& error) {
  std::cerr << "simulate: " << error.what() << '\n';
  return 2;
}
