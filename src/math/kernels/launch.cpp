#include "math/kernels/launch.h"

#include <map>
#include <mutex>

#include "support/process_wide.h"

namespace anywarp::math {
namespace {

std::string replaced(std::string_view text, std::string_view mark, std::string_view with) {
  std::string result;
  for (size_t at = 0; (at = text.find(mark)) != std::string_view::npos;
       text.remove_prefix(at + mark.size())) {
    result.append(text.substr(0, at)).append(with);
  }
  return result.append(text);
}

}  // namespace

KernelEntry::KernelEntry(const char* ptx, std::string_view stem, Type arithmetic)
    : ptx(ptx),
      name(formatted(
          "anywarp_{}_{}", stem,
          std::string_view("sdczi").substr(std::min(static_cast<int>(arithmetic), 4), 1))) {}

void KernelEntry::choose(std::initializer_list<Choice> choices) {
  struct Specializations {
    std::mutex mutex;
    std::map<std::pair<const char*, std::string>, std::string> code;
  };
  std::string key;
  for (const Choice& choice : choices) {
    key += choice.text + ' ';
  }
  auto& known = processWide<Specializations>();
  const std::scoped_lock lock(known.mutex);
  std::string& code = known.code[{ptx, key}];
  if (code.empty()) {
    code = ptx;
    for (const Choice& choice : choices) {
      code = replaced(code, formatted("<{}>", choice.name), choice.text);
    }
  }
  ptx = code.c_str();
}

void launch(const Stream& stream, const KernelEntry& kernel, const Blocks& blocks,
            std::span<const std::byte> parameters) {
  constexpr int64_t kMostDepth = 65535;
  if (blocks.width == 0 || blocks.depth == 0) {
    return;
  }
  if (blocks.width > INT32_MAX) {
    fail(Status::NotSupported, "the operation is too large for one grid");
  }
  const Dim3 grid{static_cast<uint32_t>(blocks.width),
                  static_cast<uint32_t>(std::min(blocks.depth, kMostDepth))};
  throwIfFailed(services().launch(
      stream.handle(),
      {kernel.ptx, kernel.name, grid, {static_cast<uint32_t>(blocks.threads)}, parameters}));
}

Elements elementsOf(const Vector& vector) {
  return {.data = vector.data, .rowStep = vector.step, .type = vector.type};
}

Elements elementsOf(const Operand& operand) {
  const auto& [first, stride, listed] = operand.matrices;
  const bool swapped = swapsAxes(operand.op);
  return {
      first.data, swapped ? first.leading : 1, swapped ? 1 : first.leading, stride, 0, first.type,
      listed,     conjugates(operand.op)};
}

Factor factorOf(const Scalar& scalar, Type arithmetic, bool conjugated) {
  Factor factor{{.data = scalar.address, .type = scalar.known.type(), .conjugated = conjugated}};
  const Number known = conjugated ? Number::of(arithmetic, std::conj(scalar.known.value()))
                                  : scalar.known.to(arithmetic);
  std::memcpy(factor.known, known.data(), sizeOf(arithmetic));
  return factor;
}

}  // namespace anywarp::math
