#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "support/error.h"

namespace anywarp::ptx {

enum class TokenKind : uint8_t {
  End,
  Name,       // an identifier or an opcode
  Directive,  // anything that starts with a dot: .entry, .s32, .shared::cta, .x
  Number,
  String,
  Punctuation,
};

struct Token {
  TokenKind kind = TokenKind::End;
  std::string_view text;
  uint32_t line = 0;
};

/// Throws an Error whose message starts with the line.
[[noreturn]] void failAtLine(uint32_t line, std::string_view message,
                             Status status = Status::InvalidPtx);

/// Splits PTX into tokens, which are views of the text. A copy goes on from the same place.
class Lexer {
 public:
  /// Starts at `offset`, which lies on `line`. The text ends at its first null character.
  explicit Lexer(const std::string& text, uint32_t line = 1, size_t offset = 0);

  const Token& peek() const { return token_; }
  Token take();

  bool at(TokenKind kind) const { return token_.kind == kind; }
  bool at(std::string_view text) const { return token_.text == text; }
  bool accept(std::string_view text);
  void expect(std::string_view text);
  /// `what` names the token for the user.
  Token expect(TokenKind kind, std::string_view what);

  /// At a "{", moves past its "}" without making tokens of what lies between.
  void skipBraces();
  /// Drops the rest of the next token's line.
  void skipLine();

  /// Where the last token that was taken ends.
  const char* consumedEnd() const { return consumedEnd_; }

  [[noreturn]] void fail(std::string_view message, Status status = Status::InvalidPtx) const;
  [[noreturn]] void failExpected(std::string_view what) const;

  /// Bounds the depth of a recursive parser while it lives.
  class Nesting {
   public:
    explicit Nesting(Lexer& lexer);
    Nesting(const Nesting&) = delete;
    Nesting& operator=(const Nesting&) = delete;
    ~Nesting() { --lexer_.depth_; }

   private:
    Lexer& lexer_;
  };

 private:
  void advance();
  void skipSpace();
  TokenKind scanToken();

  const char* next_;
  const char* consumedEnd_;
  uint32_t line_;
  uint32_t depth_ = 0;
  Token token_;
};

}  // namespace anywarp::ptx
