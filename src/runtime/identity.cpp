#include "runtime/identity.h"

#include <strings.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <ranges>

#include "runtime/rejection.h"

namespace anywarp {
namespace {

std::optional<int> indexNamedBy(std::string_view entry, int count) {
  constexpr std::string_view kSpaces = " \t\r\n";
  entry.remove_prefix(std::min(entry.find_first_not_of(kSpaces), entry.size()));
  entry = entry.substr(0, entry.find_last_not_of(kSpaces) + 1);
  int index = 0;
  if (std::from_chars(entry.begin(), entry.end(), index).ec != std::errc{}) {
    return indexWithUuid(entry, count);
  }
  return index >= 0 && index < count ? std::optional(index) : std::nullopt;
}

}  // namespace

Uuid uuidOf(int index) {
  Uuid uuid{"anywarp"};
  // People abbreviate a UUID to its first digits, and logs to its last.
  uuid.front() = static_cast<char>(uuid.front() + index);
  uuid.back() = static_cast<char>(index);
  return uuid;
}

std::string uuidTextOf(int index) {
  std::string text = "GPU";
  for (int position = 0; const char byte : uuidOf(index)) {
    const bool startsGroup =
        position == 0 || (position >= 4 && position <= 10 && position % 2 == 0);
    text += formatted("{}{:02x}", startsGroup ? "-" : "", static_cast<uint8_t>(byte));
    ++position;
  }
  return text;
}

std::optional<int> indexWithUuid(std::string_view text, int count) {
  if (!text.starts_with("GPU-")) {
    return std::nullopt;
  }
  const std::string start(text);
  std::vector<int> matches;
  for (int index = 0; index < count; ++index) {
    if (strncasecmp(uuidTextOf(index).c_str(), start.c_str(), start.size()) == 0) {
      matches.push_back(index);
    }
  }
  return matches.size() == 1 ? std::optional(matches.front()) : std::nullopt;
}

std::string pciAddressOf(int index, int domainDigits) {
  return formatted("{:0{}}:{:02X}:00.0", 0, domainDigits, pciBusOf(index));
}

int indexAtPciAddress(const char* address) {
  expect(address != nullptr);
  const std::string_view text = address;
  const size_t busEnd = text.rfind(':');
  expect(busEnd != std::string_view::npos && busEnd > 0);
  const unsigned long bus = std::strtoul(address + (text.rfind(':', busEnd - 1) + 1), nullptr, 16);
  expect(bus <= UINT8_MAX);
  return static_cast<int>(bus) - pciBusOf(0);
}

std::vector<int> indicesListedIn(std::string_view list, int count) {
  std::vector<int> indices;
  for (const auto entry : std::views::split(list, ',')) {
    const std::optional<int> index = indexNamedBy({entry.begin(), entry.end()}, count);
    if (!index || std::ranges::count(indices, *index) != 0) {
      break;
    }
    indices.push_back(*index);
  }
  return indices;
}

}  // namespace anywarp
