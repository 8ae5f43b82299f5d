#include "ptx/lexer.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "ptx/limits.h"

namespace anywarp::ptx {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

constexpr bool isDigit(char c) { return c >= '0' && c <= '9'; }

bool continuesName(char c) {
  static constexpr auto kTable = [] {
    std::array<bool, 256> table{};
    for (int i = 0; i < 128; ++i) {
      const int lower = i | 0x20;
      table[i] =
          isDigit(static_cast<char>(i)) || (lower >= 'a' && lower <= 'z') || i == '_' || i == '$';
    }
    return table;
  }();
  return kTable[static_cast<unsigned char>(c)];
}

const char* endOfName(const char* p) {
  while (continuesName(*p)) {
    ++p;
  }
  return p;
}

const char* endOfLine(const char* p) { return p + std::strcspn(p, "\n"); }

const char* endOfNumber(const char* start) {
  const char* p = endOfName(start);
  if (start[0] == '0' && start[1] != '\0' && std::strchr("xXfFdDbB", start[1]) != nullptr) {
    return p;
  }
  if (*p == '.') {
    p = endOfName(p + 1);
  }
  const bool signedExponent = (p[-1] == 'e' || p[-1] == 'E') && (*p == '+' || *p == '-');
  return signedExponent ? endOfName(p + 1) : p;
}

/// Past the closing quote, or null if the line has none.
const char* endOfString(const char* p) {
  for (++p; *p != '"'; ++p) {
    if (*p == '\0' || *p == '\n') {
      return nullptr;
    }
    if (*p == '\\' && (p[1] == '"' || p[1] == '\\')) {
      ++p;
    }
  }
  return p + 1;
}

bool startsPair(const char* p) {
  switch (p[0]) {
    case '<':
    case '>':
      return p[1] == p[0] || p[1] == '=';
    case '=':
    case '!':
      return p[1] == '=';
    case '&':
    case '|':
    case '@':
      return p[1] == p[0];
    default:
      return false;
  }
}

/// The preprocessor leaves `#line 3 "file"` or `# 3 "file"` behind.
bool isLineMarker(const char* p) {
  p += 1 + std::strspn(p + 1, " \t");
  return isDigit(*p) || std::strncmp(p, "line", 4) == 0;
}

}  // namespace

void failAtLine(uint32_t line, std::string_view message, Status status) {
  fail(status, "PTX line {}: {}", line, message);
}

Lexer::Lexer(const std::string& text, uint32_t line, size_t offset)
    : next_(text.c_str() + offset), consumedEnd_(next_), line_(line) {
  if (offset == 0 && text.starts_with(kByteOrderMark)) {
    next_ += kByteOrderMark.size();
  }
  advance();
}

Token Lexer::take() {
  const Token taken = token_;
  consumedEnd_ = next_;
  advance();
  return taken;
}

bool Lexer::accept(std::string_view text) {
  if (!at(text)) {
    return false;
  }
  take();
  return true;
}

void Lexer::expect(std::string_view text) {
  if (!accept(text)) {
    failExpected(formatted("'{}'", text));
  }
}

Token Lexer::expect(TokenKind kind, std::string_view what) {
  if (!at(kind)) {
    failExpected(what);
  }
  return take();
}

void Lexer::skipBraces() {
  if (!at("{")) {
    failExpected("'{'");
  }
  const char* p = next_;
  for (size_t depth = 1; depth > 0;) {
    p += std::strcspn(p, "{}/\"");
    const char* after = p + 1;
    if (*p == '\0') {
      fail("this '{' is never closed. Is the text cut short?");
    } else if (*p == '{') {
      ++depth;
    } else if (*p == '}') {
      --depth;
    } else if (*p == '"') {
      const char* close = endOfString(p);
      after = close != nullptr ? close : endOfLine(p);
    } else if (p[1] == '/') {
      after = endOfLine(p);
    } else if (p[1] == '*') {
      const char* close = std::strstr(p + 2, "*/");
      after = close != nullptr ? close + 2 : p + std::strlen(p);
    }
    p = after;
  }
  line_ += std::count(next_, p, '\n');
  next_ = p;
  take();
}

void Lexer::skipLine() {
  next_ = endOfLine(next_);
  take();
}

void Lexer::fail(std::string_view message, Status status) const {
  failAtLine(token_.line, message, status);
}

void Lexer::failExpected(std::string_view what) const {
  if (at(TokenKind::End)) {
    fail(formatted("expected {}, but the text ends. Is it cut short?", what));
  }
  fail(formatted("expected {}, found '{}'", what, token_.text.substr(0, 80)));
}

void Lexer::advance() {
  skipSpace();
  const char* start = next_;
  token_.line = line_;
  token_.kind = scanToken();
  token_.text = {start, next_};
}

void Lexer::skipSpace() {
  for (;;) {
    const char c = *next_;
    if (c == ' ' || (c >= '\t' && c <= '\r')) {
      line_ += c == '\n' ? 1 : 0;
      ++next_;
    } else if ((c == '/' && next_[1] == '/') || (c == '#' && isLineMarker(next_))) {
      next_ = endOfLine(next_);
    } else if (c == '/' && next_[1] == '*') {
      const char* close = std::strstr(next_ + 2, "*/");
      if (close == nullptr) {
        failAtLine(line_, "this comment is never closed");
      }
      line_ += std::count(next_, close, '\n');
      next_ = close + 2;
    } else {
      return;
    }
  }
}

TokenKind Lexer::scanToken() {
  const char c = *next_;
  if (c == '\0') {
    return TokenKind::End;
  }
  if (isDigit(c)) {
    next_ = endOfNumber(next_);
    return TokenKind::Number;
  }
  if (continuesName(c) || (c == '%' && continuesName(next_[1]))) {
    next_ = endOfName(next_ + 1);
    return TokenKind::Name;
  }
  if (c == '.' && continuesName(next_[1])) {
    next_ = endOfName(next_ + 1);
    while (next_[0] == ':' && next_[1] == ':') {
      next_ = endOfName(next_ + 2);
    }
    return TokenKind::Directive;
  }
  if (c == '"') {
    const char* close = endOfString(next_);
    if (close == nullptr) {
      fail("this string is never closed");
    }
    next_ = close;
    return TokenKind::String;
  }
  if (c == '#') {
    fail("a preprocessor directive. Run the text through cpp first.");
  }
  if (c < '!' || c > '~') {
    fail(formatted("the byte {:#04x} cannot stand in PTX, which is ASCII text",
                   static_cast<unsigned char>(c)));
  }
  next_ += startsPair(next_) ? 2 : 1;
  return TokenKind::Punctuation;
}

Lexer::Nesting::Nesting(Lexer& lexer) : lexer_(lexer) {
  if (lexer.depth_ == kMaxNesting) {
    lexer.fail(formatted("nested more than {} deep, which is the limit", kMaxNesting),
               Status::UnsupportedPtx);
  }
  ++lexer.depth_;
}

}  // namespace anywarp::ptx
