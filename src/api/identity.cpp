#include "api/identity.h"

#include <cstdlib>
#include <string_view>

#include "runtime/rejection.h"

namespace anywarp::api {

std::array<char, 16> uuidOf(int index) {
  std::array<char, 16> uuid{"anywarp"};
  uuid.back() = static_cast<char>(index);
  return uuid;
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

}  // namespace anywarp::api
