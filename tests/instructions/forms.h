// Checks many forms of instructions against their oracles, a batch to a kernel.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "instructions/checked_module.h"
#include "instructions/inputs.h"

namespace anywarp::test {

/// A form's code finds the low bits of its operands in the registers a16, a32 and a64, and so on
/// for b, c and d, and their lowest bits in the predicates pa to pd. It leaves its result in one of
/// x16, x32, x64 and px. It may use t16, t32, t64 and pt.
class Forms {
 public:
  /// Returns what was wrong with `result`, or nothing.
  using Judge = std::function<std::string(const Operands& in, uint64_t result)>;

  /// Code for `instruction` on operands of these widths, the result's first. 1 is a predicate.
  static std::string code(std::string_view instruction, const std::vector<unsigned>& widths);

  void addJudged(std::string code, Judge judge);

  /// The result is the low `width` bits of the oracle's.
  void add(std::string code, unsigned width, std::function<Wide(const Operands&)> oracle);
  void add(std::string_view instruction, const std::vector<unsigned>& widths,
           std::function<Wide(const Operands&)> oracle);

  /// The result is `count` packed numbers, each from that element of the operands. Zeros must have
  /// the right sign, and one NaN is as good as another.
  void addFloat(std::string code, const Format& format, unsigned count,
                std::function<double(const Operands&)> oracle);

  void check(const Inputs& inputs, std::string_view target = "sm_90") const;

 private:
  struct Form {
    std::string code;
    Judge judge;
  };

  void checkBatch(size_t first, size_t end, const Inputs& inputs, std::string_view target) const;

  std::vector<Form> forms_;
};

/// Nothing, or what is wrong with `result`.
std::string judgeFloat(double expected, double result);

}  // namespace anywarp::test
