#include "compiler/lower/modifiers.h"

namespace anywarp::compiler::lowering {

Modifiers::Modifiers(const ptx::Instruction& instruction) : instruction_(instruction) {
  if (instruction.modifiers.size() > 64) {
    invalid("too many modifiers");
  }
}

template <typename Test>
std::optional<size_t> Modifiers::find(Test test) const {
  for (size_t i = 0; i < instruction_.modifiers.size(); ++i) {
    if ((taken_ >> i & 1) == 0 && test(instruction_.modifiers[i])) {
      return i;
    }
  }
  return std::nullopt;
}

bool Modifiers::has(std::string_view name) const {
  return std::ranges::find(instruction_.modifiers, name) != instruction_.modifiers.end();
}

bool Modifiers::take(std::string_view name) {
  const auto found = find([&](std::string_view each) { return each == name; });
  taken_ |= found ? uint64_t{1} << *found : 0;
  return found.has_value();
}

std::string_view Modifiers::takeAny(std::initializer_list<std::string_view> names) {
  const auto found =
      find([&](std::string_view each) { return std::ranges::find(names, each) != names.end(); });
  if (!found) {
    return {};
  }
  taken_ |= uint64_t{1} << *found;
  return instruction_.modifiers[*found];
}

std::string_view Modifiers::expectAny(std::initializer_list<std::string_view> names) {
  const std::string_view found = takeAny(names);
  if (found.empty()) {
    std::string list;
    for (const std::string_view name : names) {
      list += formatted("{}.{}", list.empty() ? "" : " or ", name);
    }
    missing(list);
  }
  return found;
}

std::optional<ptx::Type> Modifiers::peekType() const {
  const auto found = find(ptx::typeNamed);
  return found ? ptx::typeNamed(instruction_.modifiers[*found]) : std::nullopt;
}

ptx::Type Modifiers::type(std::span<const ptx::Type> allowed) {
  const std::optional<ptx::Type> found = peekType();
  if (!found) {
    missing("a type that anywarp supports");
  }
  if (std::ranges::find(allowed, *found) == allowed.end()) {
    unsupported(formatted("the type .{} is not supported here", ptx::nameOf(*found)));
  }
  take(ptx::nameOf(*found));
  return *found;
}

ptx::StateSpace Modifiers::stateSpace() {
  const auto found =
      find([](std::string_view each) { return each != "reg" && ptx::stateSpaceNamed(each); });
  if (!found) {
    return ptx::StateSpace::Generic;
  }
  taken_ |= uint64_t{1} << *found;
  return *ptx::stateSpaceNamed(instruction_.modifiers[*found]);
}

uint32_t Modifiers::vectorLength() {
  const std::string_view found = takeAny({"v2", "v4", "v8"});
  return found.empty() ? 1 : found[1] - '0';
}

void Modifiers::checkAllTaken() const {
  if (const auto left = find([](std::string_view) { return true; })) {
    unsupported(formatted("the modifier .{} is not supported here", instruction_.modifiers[*left]));
  }
}

void Modifiers::invalid(std::string_view problem, Status status) const {
  ptx::failAtLine(instruction_.line, formatted("{}: {}", instruction_.spelling(), problem), status);
}

void Modifiers::unsupported(std::string_view problem) const {
  invalid(problem, Status::UnsupportedPtx);
}

void Modifiers::missing(std::string_view what) const {
  unsupported(formatted("it needs {}", what));
}

}  // namespace anywarp::compiler::lowering
