#include "instructions/flushing.h"

#include <cmath>

#include "api/driver_harness.h"
#include "support/format.h"
#include "support/settings.h"

namespace anywarp::test {
namespace {

/// A quarter of a float's range, which leaves room for a product's residual.
constexpr int kLargestSafeExponent = 31;

template <typename Word>
bool doublingGivesZero(std::string_view type) {
  const harness::Buffer<Word> least(std::vector<Word>{1});
  harness::Module(formatted(R"(.entry k(.param .u64 p) {{ .reg .b64 a; .reg .{0} x;
    ld.param.u64 a, [p]; ld.{0} x, [a]; add.rn.{0} x, x, x; st.{0} [a], x; }})",
                            type))
      .run("k", {}, {}, least);
  return least.read()[0] == 0;
}

bool isExtreme(double value) {
  return std::isfinite(value) && value != 0 && std::abs(std::ilogb(value)) > kLargestSafeExponent;
}

}  // namespace

bool deviceFlushes(const Format& format) {
  static const bool mayFlush = readSettings().device.starts_with("vulkan");
  static const bool floats = mayFlush && doublingGivesZero<uint32_t>("f32");
  static const bool doubles = mayFlush && doublingGivesZero<uint64_t>("f64");
  return (floats && format.exponentBits == kF32.exponentBits) ||
         (doubles && format.exponentBits == kF64.exponentBits);
}

bool mayMeetFlushedNumber(std::string_view code, const Operands& in) {
  const auto names = [&](std::string_view part) {
    return code.find(part) != std::string_view::npos;
  };
  const unsigned elements = (names("x2") ? 2 : 1) * (names(".v2") ? 2 : 1);
  for (const Format& format : {kBf16, kF32, kF64}) {
    const bool applies = names(format.name) && deviceFlushes(format);
    for (unsigned i = 0; applies && i < elements && i * format.width() < 64; ++i) {
      const Operands each = in.element(i, format.width());
      if (isExtreme(format.decode(each.a)) || isExtreme(format.decode(each.b)) ||
          isExtreme(format.decode(each.c))) {
        return true;
      }
    }
  }
  return false;
}

}  // namespace anywarp::test
