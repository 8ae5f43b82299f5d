// The loader is an LD_AUDIT library (see rtld-audit(7)). Unlike LD_LIBRARY_PATH, that also catches
// libraries found by DT_RPATH or opened by their path.
#include <link.h>

#include "loader/device_file.h"
#include "loader/newest_runtime.h"
#include "loader/nvcc.h"
#include "loader/process.h"
#include "loader/redirection.h"
#include "loader/refusals.h"
#include "loader/static_runtime.h"
#include "loader/static_tls.h"
#include "protocol/library_request.h"

namespace loader = anywarp::loader;

namespace {

/// A cookie is its object's link map, with this bit set if the object is one of our libraries.
constexpr uintptr_t kOurs = 1;

bool programHasStarted = false;

}  // namespace

// <link.h> fixes the signatures.
// NOLINTBEGIN(readability-non-const-parameter)
extern "C" {

[[gnu::visibility("default")]] unsigned la_version(unsigned /*offered*/) { return 1; }

[[gnu::visibility("default")]] void la_activity(uintptr_t* /*cookie*/, unsigned activity) {
  programHasStarted = programHasStarted || activity == LA_ACT_CONSISTENT;
}

[[gnu::visibility("default")]] char* la_objsearch(const char* name, uintptr_t* cookie,
                                                  unsigned stage) {
  // Ours may look for the library that they stand in for.
  if ((*cookie & kOurs) != 0) {
    const bool marked = loader::startsWith(name, anywarp::kOriginalPrefix);
    return const_cast<char*>(name) + (marked ? anywarp::kOriginalPrefix.size() : 0);
  }
  const auto& requester = *reinterpret_cast<const link_map*>(*cookie);
  const char* ours = loader::replacementFor(name, stage, requester);
  if (ours == nullptr) {
    return const_cast<char*>(name);
  }
  // NVIDIA's runtime cannot work over our driver. Without one, its calls return an error.
  const bool refused = programHasStarted && name == std::string_view("libcuda.so.1") &&
                       loader::holdsUnreplacedRuntime(requester);
  return refused ? nullptr : const_cast<char*>(ours);
}

[[gnu::visibility("default")]] unsigned la_objopen(link_map* object, Lmid_t space,
                                                   uintptr_t* cookie) {
  if (space != LM_ID_BASE) {
    return 0;
  }
  if (object->l_prev == nullptr) {
    loader::divertIfNvcc();
  }
  if (loader::isReplacement(*object)) {
    *cookie |= kOurs;
    loader::passRequestTo(*object);
    loader::offerNewestRuntime(*object);
    return 0;
  }
  loader::ElfFile file = loader::fileOf(*object);
  if (!programHasStarted && object->l_prev != nullptr && !loader::startedThroughInterpreter()) {
    loader::makeRoomForStaticTls(file);
  }
  loader::replaceStaticRuntime(*object, file);
  loader::refuseIfUnusable(*object, file);
  file.close();
  loader::showDeviceFileIfWanted(*object);
  return 0;
}
}
// NOLINTEND(readability-non-const-parameter)
