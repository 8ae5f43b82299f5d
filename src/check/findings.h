#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "protocol/checks.h"

namespace anywarp::check {

/// Whether this process has yet to report a finding with this identity. Thread-safe.
bool isNew(std::string identity);

/// Prints a finding, with a line for each detail, and has the command fail.
void report(std::string_view headline, const std::vector<std::string>& details = {});
void reportLeak(std::string_view headline, const std::vector<std::string>& details);

/// "file.cu:12". Code that was inlined from the toolkit's headers counts as its caller's.
std::string placeOf(const CheckSite& site);

/// Adds the rest of a site's places, or how to get any.
void describeInlining(const CheckSite& site, std::vector<std::string>& details);

/// "1 byte", "2 bytes"
std::string bytesText(uint64_t count);

/// Where an address lies, as in "4 bytes past the end of".
std::string relationTo(uint64_t address, uint64_t begin, uint64_t bytes);

}  // namespace anywarp::check
