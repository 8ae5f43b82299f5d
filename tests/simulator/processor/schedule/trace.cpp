#include "schedule/trace.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "machine/fault.h"

namespace simulator {
namespace {

const char* tracedKernels() { return std::getenv("SIMULATOR_TRACE"); }

/// One value if the active lanes agree.
std::string showLanes(const Wave& wave, const Lanes& lanes) {
  std::vector<uint32_t> values;
  forEachLane(wave.exec(), [&](unsigned lane) { values.push_back(lanes[lane]); });
  if (!values.empty() && std::ranges::count(values, values[0]) == std::ssize(values)) {
    values.resize(1);
  }
  std::string text;
  for (const uint32_t value : values) {
    text += " " + hex(value).substr(2);
  }
  return text;
}

std::string showResult(const Wave& wave, Statement& statement) {
  std::string text;
  const Operand result = statement.size() == 0 ? Operand() : statement[0];
  for (unsigned i = result.index; i < result.index + result.count; ++i) {
    text += result.isVector() ? "\n    v" + std::to_string(i) + ":" + showLanes(wave, wave.v[i])
                              : " " + hex(wave.s[i]);
  }
  return statement.partner() == nullptr ? text : text + showResult(wave, *statement.partner());
}

}  // namespace

bool tracesAnything() { return tracedKernels() != nullptr; }

bool isTraced(std::string_view kernel) {
  return kernel.find(tracedKernels()) != std::string_view::npos;
}

bool isTraced(const Position& position) {
  const char* setting = std::getenv("SIMULATOR_TRACE_WORKGROUP");
  std::string_view rest = setting == nullptr ? "" : setting;
  Extent wanted{};
  for (uint32_t& index : wanted) {
    index = skipNumber(rest).value_or(0);
    skipPrefix(rest, ",");
  }
  return position.workgroup == wanted;
}

void trace(const ResidentWave& wave, uint64_t address) {
  const Launch& launch = *wave.workgroup->launch;
  const std::string text = launch.code->textAt(address);
  Statement statement(text, 0, *wave.target, wave.allocation);
  std::fprintf(stderr, "wave %u %+6lld  %-60s ; exec %s scc %u%s\n", wave.position.wave,
               static_cast<long long>(address - launch.kernel->entry()), text.c_str(),
               hex(wave.exec()).c_str(), wave.s[kScc], showResult(wave, statement).c_str());
}

}  // namespace simulator
