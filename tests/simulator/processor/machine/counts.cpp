#include "machine/counts.h"

#include <map>

#include "machine/fault.h"

namespace simulator {
namespace {

std::string jsonString(std::string_view text) {
  std::string result = "\"";
  for (const char c : text) {
    const auto code = static_cast<unsigned char>(c);
    if (code < ' ' || c == '"' || c == '\\') {
      result += "\\u" + hex(0x10000 + code).substr(3);
    } else {
      result += c;
    }
  }
  return result + '"';
}

class JsonObject {
 public:
  JsonObject& add(std::string_view name, const std::string& value) {
    members_ += (members_.empty() ? "" : ", ") + jsonString(name) + ": " + value;
    return *this;
  }
  JsonObject& add(std::string_view name, uint64_t value) {
    return add(name, std::to_string(value));
  }
  JsonObject& add(std::string_view name, const std::array<uint32_t, 3>& size) {
    return add(name, "[" + std::to_string(size[0]) + ", " + std::to_string(size[1]) + ", " +
                         std::to_string(size[2]) + "]");
  }
  JsonObject& add(std::string_view name, Traffic traffic) {
    return add(name, JsonObject().add("read", traffic.read).add("written", traffic.written).text());
  }
  std::string text() const { return "{" + members_ + "}"; }

 private:
  std::string members_;
};

}  // namespace

uint16_t Opcodes::number(const std::string& name, Kind kind) {
  const auto [entry, isNew] = numbers_.try_emplace(name, all_.size());
  if (isNew) {
    all_.push_back({name, kind});
  }
  return entry->second;
}

std::string Counts::json(std::string_view kernel, const Dispatch& dispatch,
                         const Opcodes& opcodes) const {
  constexpr std::array kKinds{"scalar",        "vector", "matrix", "scalar_memory",
                              "vector_memory", "lds",    "branch", "wait"};
  std::array<uint64_t, kKinds.size()> byKind{};
  std::map<std::string_view, uint64_t> byName;
  uint64_t total = 0;
  for (size_t i = 0; i < opcodes.all().size(); ++i) {
    if (executed[i] != 0) {
      byKind.at(static_cast<size_t>(opcodes.all()[i].kind)) += executed[i];
      byName[opcodes.all()[i].name] = executed[i];
      total += executed[i];
    }
  }
  JsonObject kinds;
  for (size_t i = 0; i < kKinds.size(); ++i) {
    kinds.add(kKinds[i], byKind[i]);
  }
  JsonObject names;
  for (const auto& [name, count] : byName) {
    names.add(name, count);
  }
  JsonObject floats;
  floats.add("matrix", matrixFloatOperations).add("other", otherFloatOperations);
  JsonObject bytes;
  bytes.add("local", local).add("remote", remote).add("lds", shared).add("scratch", scratch);
  return JsonObject()
             .add("kernel", jsonString(kernel))
             .add("grid", dispatch.grid)
             .add("workgroup", dispatch.workgroup)
             .add("waves", waves)
             .add("instructions", total)
             .add("kinds", kinds.text())
             .add("matrix_operations", matrixOperations)
             .add("float_operations", floats.text())
             .add("bytes", bytes.text())
             .add("opcodes", names.text())
             .text() +
         "\n";
}

}  // namespace simulator
