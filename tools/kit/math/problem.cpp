#include "problem.h"

#include <algorithm>
#include <array>
#include <regex>
#include <stdexcept>

namespace anywarp::kit {
namespace {

constexpr std::array kRoutineNames{"gemm", "syevd", "syevj", "gesvd", "gesvdj"};
constexpr std::array kElementNames{"f16", "bf16", "i8", "f32", "f64"};

template <typename Enumeration>
Enumeration named(const auto& names, const std::string& name) {
  return static_cast<Enumeration>(std::ranges::find(names, name) - names.begin());
}

}  // namespace

size_t sizeOf(Element element) {
  return std::array{2, 2, 1, 4, 8}.at(static_cast<size_t>(element));
}

Problem::Problem(const std::string& name) {
  const std::string size = "([1-9][0-9]{0,5})";
  const std::regex product("gemm:(f16|bf16|i8|f32|f64):([NT])([NT]):" + size + 'x' + size + 'x' +
                           size);
  const std::regex single("(syevd|gesvd):(f32|f64):" + size);
  const std::regex batch("(syevj|gesvdj):(f32|f64):" + size + "(?:x" + size + ")?");
  std::smatch parts;
  if (std::regex_match(name, parts, product)) {
    element = named<Element>(kElementNames, parts[1]);
    transposesA = parts[2] == 'T';
    transposesB = parts[3] == 'T';
    m = std::stoi(parts[4]);
    n = std::stoi(parts[5]);
    k = std::stoi(parts[6]);
  } else if (std::regex_match(name, parts, single) || std::regex_match(name, parts, batch)) {
    routine = named<Routine>(kRoutineNames, parts[1]);
    element = named<Element>(kElementNames, parts[2]);
    m = n = std::stoi(parts[3]);
    count = parts[4].matched ? std::stoi(parts[4]) : 1;
  } else {
    throw std::runtime_error("there is no problem called " + name);
  }
}

}  // namespace anywarp::kit
