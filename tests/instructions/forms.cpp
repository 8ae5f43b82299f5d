#include "instructions/forms.h"

#include <cmath>

#include "instructions/flushing.h"

namespace anywarp::test {
namespace {

constexpr size_t kBatchSize = 48;
constexpr unsigned kBlockSize = 128;

std::string prologue() {
  std::string text = R"(
    .visible .entry forms(.param .u64 inParameter, .param .u64 outParameter) {
      .reg .b16 a16, b16, c16, d16, x16, t16; .reg .b32 a32, b32, c32, d32, x32, t32;
      .reg .b64 a64, b64, c64, d64, x64, t64, in, out; .reg .pred pa, pb, pc, pd, px, pt;
      ld.param.u64 in, [inParameter]; ld.param.u64 out, [outParameter];
      mov.u32 a32, %ctaid.x; mov.u32 b32, %ntid.x; mov.u32 c32, %tid.x;
      mad.lo.u32 t32, a32, b32, c32; mad.wide.u32 in, t32, 32, in; mad.wide.u32 out, t32, 8, out;)";
  for (const char name : {'a', 'b', 'c', 'd'}) {
    text += formatted(
        "ld.global.b64 {0}64, [in+{1}]; cvt.u32.u64 {0}32, {0}64; cvt.u16.u64 {0}16, {0}64;"
        "and.b32 t32, {0}32, 1; setp.ne.u32 p{0}, t32, 0;",
        name, 8 * (name - 'a'));
  }
  return text;
}

/// Stores whichever result register `code` names.
std::string storeOf(std::string_view code, size_t offset) {
  std::string widen = "selp.u64 x64, 1, 0, px;";
  if (code.find("x64") != std::string_view::npos) {
    widen = "";
  } else if (code.find("x32") != std::string_view::npos) {
    widen = "cvt.u64.u32 x64, x32;";
  } else if (code.find("x16") != std::string_view::npos) {
    widen = "cvt.u64.u16 x64, x16;";
  }
  return formatted("{} st.global.b64 [out+{}], x64;", widen, offset);
}

}  // namespace

std::string Forms::code(std::string_view instruction, const std::vector<unsigned>& widths) {
  std::string text(instruction);
  for (size_t i = 0; i < widths.size(); ++i) {
    const char name = "xabcd"[i];
    text += i == 0 ? " " : ", ";
    text +=
        widths[i] == 1 ? formatted("p{}", name) : formatted("{}{}", name, std::max(widths[i], 16U));
  }
  return text + ";";
}

void Forms::addJudged(std::string code, Judge judge) {
  forms_.push_back({std::move(code), std::move(judge)});
}

void Forms::add(std::string code, unsigned width, std::function<Wide(const Operands&)> oracle) {
  addJudged(std::move(code),
            [width, oracle = std::move(oracle)](const Operands& in, uint64_t result) {
              const auto expected = static_cast<uint64_t>(fieldOf(oracle(in), 0, width));
              return result == expected ? std::string() : formatted("expected {:#x}", expected);
            });
}

void Forms::add(std::string_view instruction, const std::vector<unsigned>& widths,
                std::function<Wide(const Operands&)> oracle) {
  add(code(instruction, widths), widths[0], std::move(oracle));
}

void Forms::addFloat(std::string code, const Format& format, unsigned count,
                     std::function<double(const Operands&)> oracle) {
  addJudged(std::move(code), [=, oracle = std::move(oracle)](const Operands& in, uint64_t result) {
    std::string fault;
    for (unsigned i = 0; i < count; ++i) {
      fault += judgeFloat(oracle(in.element(i, format.width())),
                          format.decode(result >> (i * format.width())));
    }
    return fault;
  });
}

void Forms::check(const Inputs& inputs, std::string_view target) const {
  ASSERT_FALSE(forms_.empty());
  ASSERT_EQ(inputs.size() % kBlockSize, 0);
  for (size_t first = 0; first < forms_.size(); first += kBatchSize) {
    checkBatch(first, std::min(first + kBatchSize, forms_.size()), inputs, target);
  }
}

void Forms::checkBatch(size_t first, size_t end, const Inputs& inputs,
                       std::string_view target) const {
  std::string ptx = prologue();
  for (size_t i = first; i < end; ++i) {
    ptx += formatted("\n{} {}", forms_[i].code,
                     storeOf(forms_[i].code, 8 * inputs.size() * (i - first)));
  }
  const CheckedModule module(ptx + "}", target);
  const Buffer<Operands> in(inputs);
  const Buffer<uint64_t> out(inputs.size() * (end - first));
  module.run("forms", {static_cast<unsigned>(inputs.size() / kBlockSize)}, {kBlockSize}, in, out);
  const std::vector<uint64_t> results = out.read();
  for (size_t i = first; i < end; ++i) {
    for (size_t n = 0; n < inputs.size(); ++n) {
      const uint64_t result = results[(i - first) * inputs.size() + n];
      if (const std::string fault = forms_[i].judge(inputs[n], result);
          !fault.empty() && !mayMeetFlushedNumber(forms_[i].code, inputs[n])) {
        ADD_FAILURE() << formatted("{} on a={:#x} b={:#x} c={:#x} d={:#x} gave {:#x}: {}",
                                   forms_[i].code, inputs[n].a, inputs[n].b, inputs[n].c,
                                   inputs[n].d, result, fault);
        break;
      }
    }
  }
}

std::string judgeFloat(double expected, double result) {
  const bool same = std::isnan(expected)
                        ? std::isnan(result)
                        : expected == result && std::signbit(expected) == std::signbit(result);
  return same ? std::string() : formatted("expected {:a}, not {:a}. ", expected, result);
}

}  // namespace anywarp::test
