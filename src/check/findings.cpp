#include "check/findings.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <mutex>
#include <span>
#include <unordered_set>

#include "support/journal.h"
#include "support/log.h"
#include "support/process_wide.h"

namespace anywarp::check {
namespace {

void print(std::string_view headline, const std::vector<std::string>& details) {
  std::string text(headline);
  for (const std::string& detail : details) {
    text += "\n    " + detail;
  }
  writeLogLine(text);
}

std::string textOf(const SourcePlace& place) {
  return place.file == kPtxFile
             ? formatted("PTX line {}", place.line)
             : formatted("{}:{}", std::filesystem::path(place.file).lexically_normal().native(),
                         place.line);
}

bool isUsersOwn(const SourcePlace& place) {
  // Where nvcc, distributions, conda and wheels keep the toolkit's and the compiler's headers.
  constexpr std::array kOthersFolders{"/bin/../",      "/usr/include/",    "/usr/local/cuda",
                                      "/opt/cuda/",    "-linux/include/",  "/include/cccl/",
                                      "/include/c++/", "-packages/nvidia/"};
  return std::ranges::none_of(kOthersFolders, [&](const char* folder) {
    return place.file.find(folder) != std::string::npos;
  });
}

}  // namespace

bool isNew(std::string identity) {
  struct Reported {
    std::mutex mutex;
    std::unordered_set<std::string> identities;
  };
  auto& reported = processWide<Reported>();
  const std::scoped_lock lock(reported.mutex);
  return reported.identities.insert(std::move(identity)).second;
}

void report(std::string_view headline, const std::vector<std::string>& details) {
  writeToJournal({.kind = JournalEntry::Kind::Finding});
  print(headline, details);
}

void reportLeak(std::string_view headline, const std::vector<std::string>& details) {
  writeToJournal({.kind = JournalEntry::Kind::Leak});
  print(headline, details);
}

std::string placeOf(const CheckSite& site) {
  if (site.places.empty()) {
    return "an unknown line";
  }
  const auto own = std::ranges::find_if(site.places, isUsersOwn);
  return textOf(own != site.places.end() ? *own : site.places.front());
}

void describeInlining(const CheckSite& site, std::vector<std::string>& details) {
  if (site.places.size() > 1) {
    // The toolkit's own calls of its own functions help nobody.
    const bool anyOwn = std::ranges::any_of(site.places, isUsersOwn);
    if (anyOwn && !isUsersOwn(site.places.front())) {
      details.push_back("in " + textOf(site.places.front()));
    }
    for (const SourcePlace& place : std::span(site.places).subspan(1)) {
      if (!anyOwn || isUsersOwn(place)) {
        details.push_back("inlined at " + textOf(place));
      }
    }
  } else if (site.places.empty() || site.places.front().file == kPtxFile) {
    details.emplace_back("Build with -lineinfo for source lines.");
  }
}

std::string bytesText(uint64_t count) {
  return formatted("{} byte{}", count, count == 1 ? "" : "s");
}

std::string relationTo(uint64_t address, uint64_t begin, uint64_t bytes) {
  if (address < begin) {
    return bytesText(begin - address) + " before";
  }
  return address - begin < bytes ? bytesText(address - begin) + " into"
                                 : bytesText(address - begin - bytes) + " past the end of";
}

}  // namespace anywarp::check
