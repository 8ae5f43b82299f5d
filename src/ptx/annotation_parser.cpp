// Pragmas and debugging directives (ISA 11.4 and 11.5).
#include "ptx/constant.h"
#include "ptx/parser.h"

namespace anywarp::ptx {
namespace {

SourcePosition parsePosition(Lexer& lexer) {
  const auto number = [&] { return static_cast<uint32_t>(parseIntegerLiteral(lexer)); };
  return {number(), number(), number()};
}

/// nvcc writes the bytes of a name that is not ASCII in octal.
std::string withoutQuotes(std::string_view literal) {
  std::string text;
  for (size_t at = 1; at + 1 < literal.size(); ++at) {
    const bool escaped = literal[at] == '\\';
    at += escaped ? 1 : 0;
    const std::string_view digits = literal.substr(at, 3);
    if (escaped && digits.find_first_not_of("01234567") == std::string_view::npos) {
      text += static_cast<char>(std::stoi(std::string(digits), nullptr, 8));
      at += digits.size() - 1;
    } else {
      text += literal[at];
    }
  }
  return text;
}

}  // namespace

Location parseLocation(Lexer& lexer) {
  lexer.expect(".loc");
  Location location{.position = parsePosition(lexer)};
  while (lexer.accept(",")) {
    if (lexer.accept("inlined_at")) {
      location.inlinedAt = parsePosition(lexer);
      continue;
    }
    lexer.expect("function_name");
    lexer.take();
    if (lexer.accept("+")) {
      parseIntegerLiteral(lexer);
    }
  }
  return location;
}

SourceFile parseFile(Lexer& lexer) {
  lexer.expect(".file");
  SourceFile file{.number = static_cast<uint32_t>(parseIntegerLiteral(lexer))};
  // Some compilers give the folder apart.
  do {
    const std::string part = withoutQuotes(lexer.expect(TokenKind::String, "a file's name").text);
    file.path = file.path.empty() || part.starts_with('/') ? part : file.path + "/" + part;
  } while (lexer.at(TokenKind::String));
  while (lexer.accept(",")) {
    lexer.expect(TokenKind::Number, "a number");
  }
  return file;
}

bool skipAnnotation(Lexer& lexer) {
  if (lexer.at(".loc")) {
    parseLocation(lexer);
  } else if (lexer.at(".file")) {
    parseFile(lexer);
  } else if (lexer.accept(".pragma")) {
    do {
      lexer.expect(TokenKind::String, "a string");
    } while (lexer.accept(","));
    lexer.expect(";");
  } else if (lexer.accept(".section")) {
    lexer.take();
    lexer.skipBraces();
  } else if (lexer.at("@@")) {
    lexer.skipLine();
  } else {
    return false;
  }
  return true;
}

}  // namespace anywarp::ptx
