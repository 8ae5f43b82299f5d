#include "device/registry/request.h"

#include <charconv>
#include <string_view>
#include <vector>

#include "device/registry/drivers.h"
#include "support/settings.h"

namespace anywarp {
namespace {

std::string listRequests(std::string_view lastSeparator) {
  std::vector<std::string> forms{std::string(hostDriver().name())};
  for (const Driver* driver : acceleratorDrivers()) {
    forms.emplace_back(driver->name());
    forms.push_back(formatted("{}:N", driver->name()));
  }
  std::string text = "auto";
  for (const std::string& form : forms) {
    text.append(&form == &forms.back() ? lastSeparator : ", ").append(form);
  }
  return text;
}

std::optional<uint32_t> wholeNumber(std::string_view text) {
  uint32_t number = 0;
  const auto [end, problem] = std::from_chars(text.begin(), text.end(), number);
  return problem == std::errc{} && end == text.end() ? std::optional(number) : std::nullopt;
}

DeviceRequest parseRequest(std::string_view text) {
  if (text == "auto") {
    return {};
  }
  for (const Driver* driver : drivers()) {
    if (text == driver->name()) {
      return {driver};
    }
  }
  for (const Driver* driver : acceleratorDrivers()) {
    if (const std::string prefix = formatted("{}:", driver->name()); text.starts_with(prefix)) {
      if (const std::optional<uint32_t> number = wholeNumber(text.substr(prefix.size()))) {
        return {driver, number};
      }
    }
  }
  fail(Status::InvalidSetting, "ANYWARP_DEVICE is '{}'. Use one of: {}.", text, listRequests(", "));
}

DeviceRequest readRequest() {
  const Settings general = readSettings();
  DeviceRequest request = parseRequest(general.device);
  if (general.check || general.deterministic) {
    if (request.wantsAccelerator()) {
      fail(Status::InvalidSetting, "ANYWARP_DEVICE is '{}', but --{} needs {}.", general.device,
           general.check ? "check" : "deterministic", hostDriver().title());
    }
    request.driver = &hostDriver();
  }
  for (const Driver* driver : drivers()) {
    driver->checkSettings();
  }
  return request;
}

}  // namespace

bool DeviceRequest::wantsHost() const { return driver == &hostDriver(); }

const DeviceRequest& deviceRequest() {
  static const DeviceRequest request = readRequest();
  return request;
}

std::string spellRequest(const Driver& driver, const Adapter& adapter) {
  return formatted("{}:{}", driver.name(), adapter.number);
}

std::string describeDeviceRequests() { return listRequests(" or "); }

}  // namespace anywarp
