#include "ptx/constant.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>

namespace anywarp::ptx {
namespace {

using Kind = Constant::Kind;

Constant truth(bool value) { return {Kind::Signed, value ? 1U : 0U}; }
Constant real(double value) { return {Kind::Double, std::bit_cast<uint64_t>(value)}; }

double realOf(Constant constant) {
  switch (constant.kind) {
    case Kind::Signed:
      return static_cast<double>(static_cast<int64_t>(constant.bits));
    case Kind::Unsigned:
      return static_cast<double>(constant.bits);
    case Kind::Single:
      return std::bit_cast<float>(static_cast<uint32_t>(constant.bits));
    default:
      return std::bit_cast<double>(constant.bits);
  }
}

template <typename T>
std::optional<T> readWhole(std::string_view text, auto format) {
  T value{};
  const char* last = std::to_address(text.end());
  const auto [end, error] = std::from_chars(std::to_address(text.begin()), last, value, format);
  return error == std::errc() && end == last ? std::optional(value) : std::nullopt;
}

std::optional<Constant> literalOf(std::string_view text) {
  const int prefix = text.size() > 2 && text[0] == '0' ? text[1] | 0x20 : 0;
  if (prefix == 'f' || prefix == 'd') {
    const auto bits = readWhole<uint64_t>(text.substr(2), 16);
    if (!bits || text.size() != (prefix == 'f' ? 10 : 18)) {
      return std::nullopt;
    }
    return Constant{prefix == 'f' ? Kind::Single : Kind::Double, *bits};
  }
  if (prefix != 'x' && text.find_first_of(".eE") != std::string_view::npos) {
    const auto value = readWhole<double>(text, std::chars_format::general);
    return value ? std::optional(real(*value)) : std::nullopt;
  }
  const bool suffixed = text.ends_with('U');
  text.remove_suffix(suffixed ? 1 : 0);
  int base = text[0] == '0' ? 8 : 10;
  if (prefix == 'x' || prefix == 'b') {
    base = prefix == 'x' ? 16 : 2;
    text.remove_prefix(2);
  }
  const auto bits = readWhole<uint64_t>(text, base);
  if (!bits) {
    return std::nullopt;
  }
  return Constant{suffixed || *bits >> 63 != 0 ? Kind::Unsigned : Kind::Signed, *bits};
}

Constant parseLiteral(Lexer& lexer) {
  const Token token = lexer.expect(TokenKind::Number, "a number");
  const std::optional<Constant> literal = literalOf(token.text);
  if (!literal) {
    failAtLine(token.line, formatted("'{}' is not a valid number", token.text.substr(0, 80)));
  }
  return *literal;
}

uint64_t integerOf(Constant constant, const Lexer& lexer) {
  if (!constant.isInteger()) {
    lexer.fail("expected an integer, found a floating-point number");
  }
  return constant.bits;
}

struct BinaryOperator {
  std::string_view text;
  int precedence;
};

constexpr std::array kBinaryOperators = std::to_array<BinaryOperator>({
    {"||", 1},
    {"&&", 2},
    {"|", 3},
    {"^", 4},
    {"&", 5},
    {"==", 6},
    {"!=", 6},
    {"<", 7},
    {">", 7},
    {"<=", 7},
    {">=", 7},
    {"<<", 8},
    {">>", 8},
    {"+", 9},
    {"-", 9},
    {"*", 10},
    {"/", 10},
    {"%", 10},
});

/// 0 for what is no binary operator.
int precedenceOf(std::string_view text) {
  const auto* found = std::ranges::find(kBinaryOperators, text, &BinaryOperator::text);
  return found != kBinaryOperators.end() ? found->precedence : 0;
}

bool isComparison(std::string_view op) {
  return precedenceOf(op) == precedenceOf("==") || precedenceOf(op) == precedenceOf("<");
}

template <typename T>
Constant compare(std::string_view op, T a, T b) {
  if (op == "!=") {
    return truth(a != b);
  }
  return truth((op[0] == '<' && a < b) || (op[0] == '>' && a > b) || (op.back() == '=' && a == b));
}

Constant applyToReals(std::string_view op, double a, double b, const Lexer& lexer) {
  if (isComparison(op)) {
    return compare(op, a, b);
  }
  switch (op[0]) {
    case '+':
      return real(a + b);
    case '-':
      return real(a - b);
    case '*':
      return real(a * b);
    case '/':
      return real(a / b);
    default:
      lexer.fail(formatted("'{}' takes integers", op));
  }
}

Constant applyToIntegers(std::string_view op, Constant left, Constant right, const Lexer& lexer) {
  const Kind kind = left.kind == right.kind ? left.kind : Kind::Unsigned;
  const uint64_t a = left.bits;
  const uint64_t b = right.bits;
  const auto signedA = static_cast<int64_t>(a);
  const auto signedB = static_cast<int64_t>(b);
  if (isComparison(op)) {
    return kind == Kind::Signed ? compare(op, signedA, signedB) : compare(op, a, b);
  }
  if ((op == "/" || op == "%") && b == 0) {
    lexer.fail("division by zero in a constant expression");
  }
  switch (op[0]) {
    case '+':
      return {kind, a + b};
    case '-':
      return {kind, a - b};
    case '*':
      return {kind, a * b};
    case '/':
      if (kind == Kind::Unsigned) {
        return {kind, a / b};
      }
      return {kind, signedB == -1 ? -a : static_cast<uint64_t>(signedA / signedB)};
    case '%':
      return {Kind::Signed, a % b};
    case '<':
      return {left.kind, b < 64 ? a << b : 0};
    case '>':
      if (left.kind == Kind::Signed) {
        return {left.kind, static_cast<uint64_t>(signedA >> std::min<uint64_t>(b, 63))};
      }
      return {left.kind, b < 64 ? a >> b : 0};
    case '&':
      return op == "&&" ? truth(a != 0 && b != 0) : Constant{kind, a & b};
    case '|':
      return op == "||" ? truth(a != 0 || b != 0) : Constant{kind, a | b};
    default:
      return {kind, a ^ b};
  }
}

Constant negated(Constant value) {
  if (value.isInteger()) {
    return {value.kind, -value.bits};
  }
  return {value.kind, value.bits ^ (uint64_t{1} << (value.kind == Kind::Single ? 31 : 63))};
}

Constant parseUnary(Lexer& lexer) {
  if (lexer.at(TokenKind::Number)) {
    return parseLiteral(lexer);
  }
  const Lexer::Nesting nesting(lexer);
  if (lexer.accept("-")) {
    return negated(parseUnary(lexer));
  }
  if (lexer.accept("+")) {
    return parseUnary(lexer);
  }
  if (lexer.accept("!")) {
    return truth(integerOf(parseUnary(lexer), lexer) == 0);
  }
  if (lexer.accept("~")) {
    return {Kind::Unsigned, ~integerOf(parseUnary(lexer), lexer)};
  }
  if (lexer.accept("WARP_SZ")) {
    return {Kind::Signed, 32};
  }
  if (!lexer.accept("(")) {
    lexer.failExpected("a number");
  }
  if (lexer.at(".s64") || lexer.at(".u64")) {
    const Kind kind = lexer.take().text == ".s64" ? Kind::Signed : Kind::Unsigned;
    lexer.expect(")");
    return {kind, integerOf(parseUnary(lexer), lexer)};
  }
  const Constant inner = parseConstant(lexer);
  lexer.expect(")");
  return inner;
}

Constant parseBinary(Lexer& lexer, int weakest) {
  Constant left = parseUnary(lexer);
  while (!lexer.at(",") && precedenceOf(lexer.peek().text) >= weakest) {
    const std::string_view op = lexer.take().text;
    const Constant right = parseBinary(lexer, precedenceOf(op) + 1);
    left = left.isInteger() && right.isInteger()
               ? applyToIntegers(op, left, right, lexer)
               : applyToReals(op, realOf(left), realOf(right), lexer);
  }
  return left;
}

}  // namespace

std::optional<uint64_t> Constant::as(Type type) const {
  if (type == Type::F32 || (type == Type::B32 && !isInteger())) {
    return kind == Kind::Single ? bits : std::bit_cast<uint32_t>(static_cast<float>(realOf(*this)));
  }
  if (type == Type::F64 || (type == Type::B64 && !isInteger())) {
    return kind == Kind::Double ? bits : std::bit_cast<uint64_t>(realOf(*this));
  }
  if (kind == Kind::Single && type == Type::Tf32) {
    return bits;
  }
  if (!isInteger()) {
    return std::nullopt;
  }
  if (type == Type::Pred) {
    return bits != 0 ? 1 : 0;
  }
  return bitsOf(type) < 64 ? bits & ((uint64_t{1} << bitsOf(type)) - 1) : bits;
}

Constant parseConstant(Lexer& lexer) {
  const Constant condition = parseBinary(lexer, 1);
  if (!lexer.accept("?")) {
    return condition;
  }
  const Lexer::Nesting nesting(lexer);
  const Constant first = parseConstant(lexer);
  lexer.expect(":");
  const Constant second = parseConstant(lexer);
  Constant chosen = integerOf(condition, lexer) != 0 ? first : second;
  if (first.isInteger() && second.isInteger() && first.kind != second.kind) {
    chosen.kind = Kind::Unsigned;
  }
  return chosen;
}

uint64_t parseInteger(Lexer& lexer) { return integerOf(parseConstant(lexer), lexer); }

uint64_t parseIntegerLiteral(Lexer& lexer) { return integerOf(parseLiteral(lexer), lexer); }

}  // namespace anywarp::ptx
