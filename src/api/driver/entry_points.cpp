// Calls about the library itself: its version, its errors and its functions.
#include <algorithm>
#include <array>
#include <atomic>
#include <string_view>

#include "api/coverage.h"
#include "api/error_codes.h"
#include "api/objects.h"
#include "support/log.h"

extern "C" void* const anywarp_cuda_entries[];  // NOLINT(modernize-avoid-c-arrays)

extern "C" {
/// See protocol/newest_runtime.h.
[[gnu::visibility("default")]] constinit std::atomic<int> anywarp_newest_runtime = 0;
}

namespace anywarp {
namespace {

using namespace api;

constexpr auto kErrorNames = std::to_array<ErrorName>({
#include "driver_errors.inc"
});

struct Procedure {
  std::string_view name;
  int sinceVersion;
  int entry;
  int perThreadEntry;
};

/// By name, and then newest first.
constexpr auto kProcedures = std::to_array<Procedure>({
#include "procedures.inc"
});

}  // namespace

void driver::cuInit(unsigned flags) {
  expect(flags == 0);
  initializePlatform();
}

void driver::cuDriverGetVersion(int* version) {
  pointee(version) = std::max(kDriverVersion, anywarp_newest_runtime.load());
}

void driver::cuGetErrorName(CUresult error, const char** name) {
  pointee(name) = errorName(kErrorNames, error);
  expect(*name != nullptr);
}

void driver::cuGetErrorString(CUresult error, const char** description) {
  pointee(description) = errorDescription(kErrorNames, error);
  expect(*description != nullptr);
}

void driver::cuGetProcAddress_v2(const char* symbol, void** function, int version, cuuint64_t flags,
                                 CUdriverProcAddressQueryResult* status) {
  pointee(function) = nullptr;
  expect(symbol != nullptr && flags <= CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
  const auto named =
      std::ranges::equal_range(kProcedures, std::string_view(symbol), {}, &Procedure::name);
  storeIfWanted(status, named.empty() ? CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND
                                      : CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT);
  for (const Procedure& procedure : named) {
    if (procedure.sinceVersion <= version) {
      const bool perThread = flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM;
      *function = anywarp_cuda_entries[perThread ? procedure.perThreadEntry : procedure.entry];
      storeIfWanted(status, CU_GET_PROC_ADDRESS_SUCCESS);
      return;
    }
  }
}

void driver::cuGetProcAddress(const char* symbol, void** function, int version, cuuint64_t flags) {
  driver::cuGetProcAddress_v2(symbol, function, version, flags, nullptr);
  expect(*function != nullptr, Status::NotFound);
}

/// Quietly: NVRTC asks for a table and does well without it.
REFUSES void driver::cuGetExportTable(const void** table, const CUuuid* /*id*/) {
  pointee(table) = nullptr;
  logLine(LogLevel::Info, "cuGetExportTable is private to NVIDIA's libraries, and not supported");
  reject(Status::NotSupported);
}

/// No profiler is attached.
NO_EFFECT void driver::cuProfilerStart() {}

/// No profiler is attached.
NO_EFFECT void driver::cuProfilerStop() {}

}  // namespace anywarp
