#include "decode/statement.h"

#include <algorithm>
#include <charconv>

#include "machine/fault.h"
#include "vector/formats.h"

namespace simulator {
namespace {

struct NamedRegister {
  std::string_view name;
  unsigned index;
  unsigned count;
};

constexpr auto kNamedRegisters = std::to_array<NamedRegister>({
    {"vcc", kVcc, 2},
    {"vcc_lo", kVcc, 1},
    {"vcc_hi", kVcc + 1, 1},
    {"exec", kExec, 2},
    {"exec_lo", kExec, 1},
    {"exec_hi", kExec + 1, 1},
    {"m0", kM0, 1},
    {"src_scc", kScc, 1},
    {"flat_scratch", kFlatScratch, 2},
    {"flat_scratch_lo", kFlatScratch, 1},
    {"flat_scratch_hi", kFlatScratch + 1, 1},
});

constexpr auto kNamedConstants = std::to_array<std::pair<std::string_view, uint64_t>>({
    {"null", 0},
    {"src_shared_base", kSharedAperture},
    {"src_shared_limit", kSharedAperture + UINT32_MAX},
    {"src_private_base", kPrivateAperture},
    {"src_private_limit", kPrivateAperture + UINT32_MAX},
});

/// Removes the next word, within whose brackets spaces and commas may stand.
std::string_view skipToken(std::string_view& text) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(", ")));
  size_t end = 0;
  for (int depth = 0; end < text.size(); ++end) {
    const char c = text[end];
    if (depth == 0 && (c == ' ' || c == ',')) {
      break;
    }
    depth += static_cast<int>(c == '(' || c == '[') - static_cast<int>(c == ')' || c == ']');
  }
  const std::string_view token = text.substr(0, end);
  text.remove_prefix(end);
  return token;
}

bool unwrap(std::string_view& text, std::string_view open, std::string_view close) {
  return text.ends_with(close) && skipPrefix(text, open) && skipSuffix(text, close);
}

bool startsWithDigit(std::string_view text) {
  return !text.empty() && text[0] >= '0' && text[0] <= '9';
}

bool parseConstant(std::string_view token, Operand& operand) {
  for (const auto& [name, value] : kNamedConstants) {
    if (token == name) {
      operand.form = Operand::Form::Integer;
      operand.integer = static_cast<int64_t>(value);
      operand.index = kNull;
      return true;
    }
  }
  std::string_view rest = token;
  const std::optional<int64_t> number = skipNumber(rest);
  if (!number) {
    return token == "off";
  }
  if (rest.empty()) {
    operand.form = token.starts_with("0x") ? Operand::Form::Literal : Operand::Form::Integer;
    operand.integer = *number;
  } else {
    operand.form = Operand::Form::Real;
    std::from_chars(token.begin(), token.end(), operand.real);
  }
  return true;
}

void requireAllocated(std::string_view token, unsigned end, unsigned allocated) {
  if (end > allocated) {
    misuse(std::string(token) + " is beyond the " + std::to_string(allocated) +
           " such registers that the descriptor allocates");
  }
}

}  // namespace

bool skipPrefix(std::string_view& text, std::string_view prefix) {
  const bool found = text.starts_with(prefix);
  text.remove_prefix(found ? prefix.size() : 0);
  return found;
}

bool skipSuffix(std::string_view& text, std::string_view suffix) {
  const bool found = text.ends_with(suffix);
  text.remove_suffix(found ? suffix.size() : 0);
  return found;
}

std::optional<int64_t> skipNumber(std::string_view& text) {
  std::string_view rest = text;
  const bool negative = skipPrefix(rest, "-");
  const int base = skipPrefix(rest, "0x") ? 16 : 10;
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(rest.begin(), rest.end(), value, base);
  if (error != std::errc()) {
    return std::nullopt;
  }
  text = {end, rest.end()};
  return static_cast<int64_t>(negative ? -value : value);
}

uint64_t constantBits(const Operand& operand, Type type) {
  if (operand.form == Operand::Form::Real) {
    if (bitsOf(type) == 64) {
      return std::bit_cast<uint64_t>(operand.real);
    }
    const auto single = static_cast<float>(operand.real);
    if (type == Type::F16) {
      return toHalf(single);
    }
    return std::bit_cast<uint32_t>(single) >> (type == Type::BF16 ? 16 : 0);
  }
  const auto value = static_cast<uint64_t>(operand.integer);
  if (operand.form == Operand::Form::Literal && value <= UINT32_MAX) {
    if (type == Type::F64) {
      return value << 32;
    }
    return type == Type::I64 ? signExtend(value, 32) : value;
  }
  return bitsOf(type) == 64 || type == Type::Flag ? value : value & UINT32_MAX;
}

ScalarSource::ScalarSource(const Operand& operand, Type type) {
  if (operand.isVector()) {
    unknown("a vector register stands for a scalar");
  }
  if (operand.isScalar()) {
    index_ = operand.index;
    registerBits_ = lowBits(32 * operand.count);
  } else {
    constant_ = constantBits(operand, type);
  }
}

Statement::Statement(std::string_view text, uint32_t firstWord, const Target& target,
                     Allocation allocation)
    : target_(&target), allocation_(allocation), firstWord_(firstWord) {
  if (text.find("/*") != std::string_view::npos) {
    unknown("an operand is invalid");
  }
  if (const size_t split = text.find(" :: "); split != std::string_view::npos) {
    partner_.emplace_back(text.substr(split + 4), firstWord, target, allocation);
    text = text.substr(0, split);
  }
  name_ = skipToken(text);
  for (const std::string_view suffix : {"_dpp", "_sdwa", "_e32", "_e64"}) {
    hasEncodingSuffix_ |= skipSuffix(name_, suffix);
  }
  operands_.reserve(5);
  while (!text.empty()) {
    add(skipToken(text));
  }
}

void Statement::add(std::string_view token) {
  Operand operand;
  std::string_view core = token;
  operand.negate = unwrap(core, "neg(", ")") ||
                   (core.size() > 1 && !startsWithDigit(core.substr(1)) && skipPrefix(core, "-"));
  operand.absolute = unwrap(core, "|", "|");
  operand.signExtend = unwrap(core, "sext(", ")");
  unwrap(core, "lit(", ")");
  if (parseRegister(core, operand) || parseConstant(core, operand)) {
    operands_.push_back(operand);
    return;
  }
  const size_t end = std::min(token.size(), token.find_first_of(":("));
  modifiers_.push_back({token.substr(0, end), token.substr(std::min(token.size(), end + 1))});
}

bool Statement::parseRegister(std::string_view token, Operand& operand) const {
  std::string_view rest = token.substr(std::min(token.size(), token.find_first_of("[0123456789")));
  const std::string_view file = token.substr(0, token.size() - rest.size());
  if (rest.empty() || (file != "v" && file != "s" && file != "a" && file != "ttmp")) {
    const auto* named = std::ranges::find(kNamedRegisters, token, &NamedRegister::name);
    if (named == kNamedRegisters.end()) {
      return false;
    }
    operand.index = named->index;
    operand.count = named->count;
  } else {
    skipPrefix(rest, "[");
    operand.index = skipNumber(rest).value_or(0);
    operand.count = skipPrefix(rest, ":") ? skipNumber(rest).value_or(0) + 1 - operand.index : 1;
  }

  const unsigned end = operand.index + operand.count;
  if (file == "v" || file == "a") {
    const unsigned first = file == "a" ? allocation_.firstAccumulator : 0;
    const unsigned limit = file == "a" ? allocation_.vectors : allocation_.firstAccumulator;
    requireAllocated(token, end, limit - first);
    operand.form = Operand::Form::Vector;
    operand.index += first;
    operand.slots = Slots::vectors(operand.index, operand.count);
    if (rest.starts_with('.')) {
      operand.high = rest == ".h";
      operand.slots = Slots::half(operand.index, *operand.high);
    }
    return true;
  }
  if (file == "s") {
    requireAllocated(token, end, allocation_.scalars);
  }
  operand.form = Operand::Form::Scalar;
  operand.index += file == "ttmp" ? kTtmp : 0;
  operand.slots = Slots::scalars(operand.index, operand.count);
  return true;
}

uint16_t Statement::takeImmediate() {
  modifiers_.clear();
  return firstWord_;
}

Operand& Statement::operator[](size_t position) {
  if (position >= operands_.size()) {
    unknown("an operand is missing, or of a kind that is not simulated");
  }
  return operands_[position];
}

unsigned Statement::vector(size_t position) {
  if (!(*this)[position].isVector()) {
    unknown("an operand is no vector register");
  }
  return operands_[position].index;
}

unsigned Statement::scalar(size_t position) {
  if (!(*this)[position].isScalar() && operands_[position].index != kNull) {
    unknown("an operand is no scalar register");
  }
  return operands_[position].index;
}

Slots Statement::takeResult(size_t position) { return std::exchange((*this)[position].slots, {}); }

std::optional<std::string_view> Statement::text(std::string_view modifier) {
  const auto found = std::ranges::find(modifiers_, modifier, &Modifier::name);
  if (found == modifiers_.end()) {
    return std::nullopt;
  }
  found->taken = true;
  return found->value;
}

std::optional<int64_t> Statement::number(std::string_view modifier) {
  std::optional<std::string_view> value = text(modifier);
  return value ? skipNumber(*value) : std::nullopt;
}

std::vector<unsigned> Statement::list(std::string_view modifier) {
  std::vector<unsigned> numbers;
  std::string_view rest = text(modifier).value_or("");
  while (skipPrefix(rest, "[") || skipPrefix(rest, ",")) {
    numbers.push_back(skipNumber(rest).value_or(0));
  }
  return numbers;
}

unsigned Statement::bits(std::string_view modifier, unsigned otherwise) {
  const std::vector<unsigned> numbers = list(modifier);
  unsigned result = 0;
  for (size_t i = 0; i < numbers.size(); ++i) {
    result |= numbers[i] << i;
  }
  return numbers.empty() ? otherwise : result;
}

void Statement::finish(Instruction& decoded) const {
  for (const Modifier& modifier : modifiers_) {
    if (!modifier.taken) {
      unknown(std::string(modifier.name) + " is not simulated here");
    }
  }
  for (const Operand& operand : operands_) {
    decoded.touched.add(operand.slots);
  }
  for (const Slots slots : implicit_) {
    decoded.touched.add(slots);
  }
  for (const Statement& other : partner_) {
    other.finish(decoded);
  }
}

}  // namespace simulator
