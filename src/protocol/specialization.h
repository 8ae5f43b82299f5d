// A kernel's integer parameters and its block's size seldom change. Code that is *specialized* has
// them as constants, and serves only the launches that agree with it.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <functional>
#include <optional>
#include <span>
#include <vector>

namespace anywarp {

/// An integer of at most 8 bytes among a kernel's parameters.
struct ParameterField {
  uint32_t offset = 0;
  uint32_t bytes = 0;

  auto operator<=>(const ParameterField&) const = default;
  void fields(auto& visit) { visit(offset, bytes); }
};

struct LaunchView {
  std::array<uint32_t, 3> block;
  std::span<const std::byte> parameters;

  /// Extended with zeros. None if it lies past the end.
  std::optional<uint64_t> valueOf(const ParameterField& field) const {
    if (size_t{field.offset} + field.bytes > parameters.size()) {
      return std::nullopt;
    }
    uint64_t value = 0;
    std::memcpy(&value, &parameters[field.offset], field.bytes);
    return value;
  }
};

struct KnownParameter {
  ParameterField field;
  uint64_t value = 0;

  bool operator==(const KnownParameter&) const = default;
  void fields(auto& visit) { visit(field, value); }
};

/// What some launches have in common.
struct KnownLaunch {
  std::array<uint32_t, 3> block{};  // zeros if nothing is known
  std::vector<KnownParameter> parameters;

  bool isEmpty() const { return block[0] == 0; }

  bool describes(const LaunchView& launch) const {
    return block == launch.block && std::ranges::all_of(parameters, [&](const auto& known) {
             return launch.valueOf(known.field) == known.value;
           });
  }

  /// The launch's block, and those of the fields that are no addresses, which differ on every run.
  static KnownLaunch of(const LaunchView& launch, std::span<const ParameterField> fields) {
    KnownLaunch known{launch.block};
    for (const ParameterField& field : fields) {
      const std::optional<uint64_t> value = launch.valueOf(field);
      if (value && (*value <= UINT32_MAX || -*value <= UINT32_MAX)) {
        known.parameters.push_back({field, *value});
      }
    }
    return known;
  }

  bool operator==(const KnownLaunch&) const = default;
  void fields(auto& visit) { visit(block[0], block[1], block[2], parameters); }
};

struct CompiledKernel;

/// Goes with a kernel that would gain from being specialized, and decides for which launches.
class Specializer {
 public:
  using Add = std::function<void(const CompiledKernel&)>;

  /// No kernel gets more.
  static constexpr size_t kMostSpecializations = 16;

  virtual ~Specializer() = default;

  /// It is called for each specialization, on a thread that may load code, and never twice at once.
  virtual void whenSpecialized(Add add) = 0;
  /// Called by a thread that may load code.
  virtual void beforeLaunch(const LaunchView& launch) = 0;
  /// With the time of all the threads that ran it, whichever code they ran.
  virtual void afterLaunch(const LaunchView& launch, uint64_t nanoseconds) noexcept = 0;
};

}  // namespace anywarp
