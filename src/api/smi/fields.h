// The values that a report can show, under the names that --query-gpu and --query-compute-apps
// take.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "api/smi/snapshot.h"

namespace anywarp::smi {

struct Row {
  const Snapshot& system;
  const Gpu& gpu;
  const Process* process = nullptr;
};

using Value = std::optional<std::string>;

struct Field {
  /// Between spaces. The first heads its column, and one that ends in a dot stands for a family.
  std::string_view names;
  std::string_view unit;
  Value (*read)(const Row&) = nullptr;  // null for what no device of ours has

  std::string_view heading() const { return names.substr(0, names.find(' ')); }
  Value valueIn(const Row& row) const { return read != nullptr ? read(row) : std::nullopt; }
  /// With its unit, or "N/A".
  std::string textIn(const Row& row, std::string_view beforeUnit = " ") const;
};

std::span<const Field> gpuFields();
std::span<const Field> processFields();

/// Throws Status::InvalidValue. The result may refer to `name`.
Field fieldNamed(std::span<const Field> fields, std::string_view name);

}  // namespace anywarp::smi
