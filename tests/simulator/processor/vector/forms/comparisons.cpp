// Comparisons. One kernel for each type finds the relation, and the parameter has a bit for each
// relation that makes the condition true.
#include <span>

#include "vector/forms.h"

namespace simulator {
namespace {

// In the order of their bits: less, equal, greater, unordered.
constexpr std::array kFloatConditions{"f", "lt",  "eq",  "le",  "gt",  "lg",  "ge",  "o",
                                      "u", "nge", "nlg", "ngt", "nle", "neq", "nlt", "t"};
constexpr std::array kIntegerConditions{"f", "lt", "eq", "le", "gt", "ne", "ge", "t"};

void addConditions(Forms& forms, std::span<const char* const> conditions, bool scalarToo) {
  for (size_t i = 1; i < conditions.size(); ++i) {
    const std::string name = std::string("_cmp_") + conditions[i] + "_*";
    forms.like("v_cmp_f_*", "v" + name, 0).parameter = i;
    if (scalarToo) {
      forms.like("v" + name, "s" + name, 0);
    }
  }
}

template <class T>
void addComparisons(Forms& forms, std::string_view type) {
  using V = T::Value;
  forms.fillWith(type);
  forms.row<as::Flag, T, T, as::Parameter>("v_cmp_f_*", [](V a, V b, uint32_t condition) {
    const uint32_t ordered = (a < b ? 1 : 0) | (a == b ? 2 : 0) | (a > b ? 4 : 0);
    return (condition & (ordered == 0 ? 8 : ordered)) != 0;
  });
  if constexpr (isFloat(T::kType)) {
    addConditions(forms, kFloatConditions, true);
    forms.like("v_cmp_t_*", "v_cmp_tru_*", 0);
  } else {
    addConditions(forms, kIntegerConditions, false);
  }
}

template <class Float, class Mask>
void addFloatComparisons(Forms& forms, std::string_view type) {
  using Format = Float::Bits::Format;
  addComparisons<Float>(forms, type);
  // The classes: two of NaN, then from negative infinity up to positive infinity.
  const auto isOfClass = [](Format::Bits x, uint32_t classes) {
    const auto magnitude = Format::magnitude(x);
    const unsigned size =
        (magnitude != 0) + (magnitude >= Format::kLeastNormal) + (magnitude == Format::kInfinity);
    const unsigned ofNumber = x != magnitude ? 5 - size : 6 + size;
    const unsigned ofNan = (x & Format::kQuiet) != 0;
    return (classes >> (Format::isNan(x) ? ofNan : ofNumber)) & 1;
  };
  forms.row<as::Flag, typename Float::Bits, Mask>("v_cmp_class_*", isOfClass, kKeepsSubnormals);
}

}  // namespace

void addComparisonForms(Forms& forms) {
  using namespace as;
  addComparisons<U16>(forms, "u16");
  addComparisons<I16>(forms, "i16");
  addComparisons<U32>(forms, "u32");
  addComparisons<I32>(forms, "i32");
  addComparisons<U64>(forms, "u64");
  addComparisons<I64>(forms, "i64");
  addFloatComparisons<F16, U16>(forms, "f16");
  addFloatComparisons<F32, U32>(forms, "f32");
  addFloatComparisons<F64, U32>(forms, "f64");
}

}  // namespace simulator
