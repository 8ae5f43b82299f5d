#include "api/library_services.h"
#include "math/stream.h"

namespace anywarp::math {
namespace {

/// The loader runs this before any code of a program that links or opens a math library.
[[gnu::constructor]] void handInServices() { useServices(anywarp_service_entries); }

}  // namespace
}  // namespace anywarp::math
