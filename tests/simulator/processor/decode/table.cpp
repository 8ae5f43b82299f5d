#include "decode/table.h"

#include <algorithm>
#include <stdexcept>

namespace simulator {

void Names::name(std::string_view names, size_t row) {
  while (!names.empty()) {
    const std::string_view first = names.substr(0, names.find(' '));
    if (!numbers_.emplace(filled(first), row).second) {
      throw std::logic_error("two rows for " + filled(first));
    }
    names.remove_prefix(std::min(names.size(), first.size() + 1));
  }
}

const size_t* Names::numberOf(std::string_view name) const {
  const auto found = numbers_.find(std::string(name));
  return found == numbers_.end() ? nullptr : &found->second;
}

std::string Names::filled(std::string_view name) const {
  std::string result(name);
  for (size_t at = 0; (at = result.find('*', at)) != std::string::npos;) {
    result.replace(at, 1, filler_);
  }
  return result;
}

}  // namespace simulator
