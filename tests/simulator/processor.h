// Where the simulator's two halves meet. driver/ stands in for the kernel's driver and the command
// processor. processor/ is the compute units, and their caches.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace simulator {

/// How the caches of one GPU may keep an allocation.
enum class Caching : uint8_t {
  Coarse,    // others see its stores only after a release for the system
  Fine,      // coherent with the host, at the scope that an access asks for
  Uncached,  // no cache keeps it
};

/// Pages that one GPU has mapped, and that lie together in the simulator too.
struct Mapping {
  uint64_t start = 0;
  uint64_t bytes = 0;
  std::byte* data = nullptr;  // the program may be unable to touch `start` itself
  Caching caching = Caching::Coarse;
  bool remote = false;  // the host's memory, or another GPU's: it lies across the bus
  bool writable = false;
  bool executable = false;
};

/// One GPU's page tables. Thread-safe.
class PageTables {
 public:
  virtual ~PageTables() = default;

  virtual std::optional<Mapping> find(uint64_t address) const = 0;
};

/// HSA's scopes of a packet's fences.
enum class FenceScope : uint8_t { None, Agent, System };

/// A queue's scratch memory, as ROCr has set it up. It is large enough for the dispatch.
struct Scratch {
  uint64_t address = 0;
  uint32_t bytesPerWave = 0;
  uint32_t waves = 0;
  std::array<uint32_t, 4> descriptor{};  // amd_queue_t::scratch_resource_descriptor
};

/// A kernel dispatch packet whose turn has come.
struct Dispatch {
  std::array<uint32_t, 3> workgroup{};
  std::array<uint32_t, 3> grid{};  // in work-items
  uint32_t privateBytes = 0;
  uint32_t groupBytes = 0;
  uint64_t descriptor = 0;
  uint64_t arguments = 0;
  uint64_t packet = 0;  // its own address
  uint64_t queue = 0;   // the address of the amd_queue_t
  uint64_t id = 0;
  FenceScope acquire = FenceScope::None;
  FenceScope release = FenceScope::None;
  Scratch scratch;
};

/// Why a dispatch stopped.
struct Failure {
  enum class Kind : uint8_t {
    PageFault,  // a card reports these two to the runtime, and so does the driver
    Trap,
    Misuse,  // a card would go on, with a wrong result or none
  };

  Kind kind = Kind::Misuse;
  uint64_t address = 0;  // of a page fault
  std::string message;   // names the instruction, the wave and the rule
};

/// The two windows of flat addresses, of 4 GiB each.
inline constexpr uint64_t kSharedAperture = uint64_t{1} << 48;
inline constexpr uint64_t kPrivateAperture = uint64_t{2} << 48;

/// The constant clock, which is CLOCK_MONOTONIC in these units.
inline constexpr uint64_t kTickNanoseconds = 10;

/// One GPU's compute units. They run on a thread of their own. Thread-safe.
class Processor {
 public:
  struct Options {
    std::string_view target;  // such as gfx90a
    uint32_t computeUnits = 0;
    uint64_t seed = 0;
    /// If not empty, a line of JSON with each dispatch's counts is appended to this file.
    std::string countsFile;
  };
  /// Runs on the processor's thread, after the release fence.
  using Completion = std::function<void(const std::optional<Failure>&)>;

  static std::unique_ptr<Processor> create(const Options& options, const PageTables& pages);

  /// Drops what still runs, without its completion.
  virtual ~Processor() = default;

  /// Returns at once. Dispatches share the compute units, and may wait for each other.
  virtual void start(const Dispatch& dispatch, Completion completion) = 0;
  /// Drops that queue's dispatches, without their completions.
  virtual void cancel(uint64_t queue) = 0;
  /// The fences of any other packet.
  virtual void acquire(FenceScope scope) = 0;
  virtual void release(FenceScope scope) = 0;
  /// What a PM4 packet that invalidates the instruction caches does.
  virtual void forgetCode() = 0;
  /// Runs the action while no wave does.
  virtual void pause(const std::function<void()>& action) = 0;
  /// Call it once find() no longer gives these pages, and before their data goes.
  virtual void forgetPages(uint64_t start, uint64_t bytes) = 0;
};

}  // namespace simulator
