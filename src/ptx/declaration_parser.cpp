// Variables, function headers and the other directives (ISA 5.4 and 11).
#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "ptx/limits.h"
#include "ptx/parser.h"

namespace anywarp::ptx {
namespace {

uint32_t parseCount(Lexer& lexer) {
  const uint64_t count = parseIntegerLiteral(lexer);
  if (count > UINT32_MAX) {
    lexer.fail(formatted("{} does not fit in 32 bits", count));
  }
  return count;
}

uint32_t parseAlignment(Lexer& lexer) {
  const uint32_t alignment = parseCount(lexer);
  if (!std::has_single_bit(alignment) || alignment > kMaxAlignment) {
    lexer.fail(
        formatted("an alignment is a power of two up to {}, not {}", kMaxAlignment, alignment));
  }
  return alignment;
}

/// What follows .attribute. Returns whether it says .managed.
bool parseAttributes(Lexer& lexer) {
  bool managed = false;
  lexer.expect("(");
  do {
    if (lexer.accept(".unified")) {
      lexer.expect("(");
      parseInteger(lexer);
      lexer.expect(",");
      parseInteger(lexer);
      lexer.expect(")");
    } else {
      lexer.expect(".managed");
      managed = true;
    }
  } while (lexer.accept(","));
  lexer.expect(")");
  return managed;
}

/// What follows .ptr describes the pointee, and is only a hint.
void skipPointerAttribute(Lexer& lexer) {
  if (lexer.at(TokenKind::Directive) && stateSpaceNamed(lexer.peek().text.substr(1))) {
    lexer.take();
  }
  if (lexer.accept(".align")) {
    parseAlignment(lexer);
  }
}

std::vector<Variable> parseParameters(Lexer& lexer) {
  std::vector<Variable> parameters;
  if (!lexer.accept("(") || lexer.accept(")")) {
    return parameters;
  }
  do {
    if (!lexer.at(".param") && !lexer.at(".reg")) {
      lexer.failExpected("a parameter");
    }
    parameters.push_back(parseDeclarator(lexer, parseVariableType(lexer)));
    if (parameters.back().range) {
      lexer.fail("a parameter cannot be a range of names");
    }
  } while (lexer.accept(","));
  lexer.expect(")");
  return parameters;
}

std::vector<uint32_t> parseExtent(Lexer& lexer) {
  std::vector<uint32_t> extent;
  do {
    extent.push_back(parseCount(lexer));
  } while (extent.size() < 3 && lexer.accept(","));
  extent.resize(3, 1);
  return extent;
}

/// Skips one directive that only guides NVIDIA's register allocator or scheduler.
bool skipTuningDirective(Lexer& lexer) {
  static constexpr std::array kWithCount =
      std::to_array<std::string_view>({".maxnreg", ".minnctapersm", ".maxnctapersm",
                                       ".abi_preserve", ".abi_preserve_control", ".local_maxnreg"});
  if (std::ranges::find(kWithCount, lexer.peek().text) != kWithCount.end()) {
    lexer.take();
    parseCount(lexer);
    return true;
  }
  return lexer.accept(".noreturn");
}

}  // namespace

Linkage parseLinkage(Lexer& lexer) {
  if (lexer.accept(".visible")) {
    return Linkage::Visible;
  }
  if (lexer.accept(".extern")) {
    return Linkage::Extern;
  }
  if (lexer.accept(".weak")) {
    return Linkage::Weak;
  }
  return lexer.accept(".common") ? Linkage::Common : Linkage::Internal;
}

Variable parseVariableType(Lexer& lexer) {
  Variable variable{.line = lexer.peek().line};
  std::optional<StateSpace> space;
  std::optional<Type> type;
  while (lexer.at(TokenKind::Directive)) {
    const std::string_view word = lexer.take().text.substr(1);
    if (word == "align") {
      variable.alignment = parseAlignment(lexer);
    } else if (word == "attribute") {
      variable.managed = parseAttributes(lexer);
    } else if (word == "ptr") {
      skipPointerAttribute(lexer);
    } else if (word == "v2" || word == "v4" || word == "v8") {
      variable.vectorLength = word[1] - '0';
    } else if (!space && stateSpaceNamed(word)) {
      space = stateSpaceNamed(word);
    } else if (!type && typeNamed(word)) {
      type = typeNamed(word);
    } else {
      failAtLine(variable.line, formatted("unexpected .{} in a declaration", word));
    }
  }
  if (!space || !type) {
    lexer.failExpected(space ? "a type" : "a declaration");
  }
  variable.space = *space;
  variable.type = *type;
  variable.alignment = std::max<uint32_t>(variable.alignment, variable.elementBytes());
  return variable;
}

Variable parseDeclarator(Lexer& lexer, Variable type) {
  Variable variable = std::move(type);
  variable.name = lexer.expect(TokenKind::Name, "a variable's name").text;
  if (lexer.accept("<")) {
    variable.range = parseCount(lexer);
    lexer.expect(">");
  }
  while (lexer.accept("[")) {
    const bool open = variable.dimensions.empty() && lexer.at("]");
    variable.dimensions.push_back(open ? 0 : parseInteger(lexer));
    lexer.expect("]");
    if (variable.dimensions.size() > kMaxNesting) {
      lexer.fail(formatted("more than {} dimensions", kMaxNesting), Status::UnsupportedPtx);
    }
  }
  return variable;
}

std::vector<Variable> expandRange(Variable variable, uint32_t& budget) {
  if (!variable.range || variable.space == StateSpace::Reg) {
    return {std::move(variable)};
  }
  const uint32_t count = *std::exchange(variable.range, std::nullopt);
  if (count > budget) {
    failAtLine(variable.line,
               formatted("ranges of names declare more than the limit of {} variables",
                         kMaxRangeVariables),
               Status::UnsupportedPtx);
  }
  budget -= count;
  std::vector<Variable> variables(count, variable);
  for (uint32_t i = 0; i < count; ++i) {
    variables[i].rename(formatted("{}{}", variable.name, i));
  }
  return variables;
}

Function parseFunctionHeader(Lexer& lexer) {
  Function function{.line = lexer.peek().line};
  function.linkage = parseLinkage(lexer);
  function.isKernel = lexer.accept(".entry");
  if (!function.isKernel) {
    lexer.expect(".func");
    if (lexer.accept(".attribute")) {
      parseAttributes(lexer);
    }
    function.signature.results = parseParameters(lexer);
  }
  function.name = lexer.expect(TokenKind::Name, "a function's name").text;
  function.signature.parameters = parseParameters(lexer);
  while (lexer.at(TokenKind::Directive)) {
    if (lexer.accept(".maxntid")) {
      function.maxThreads = parseExtent(lexer);
    } else if (lexer.accept(".reqntid")) {
      function.requiredThreads = parseExtent(lexer);
    } else if (lexer.accept(".reqnctapercluster")) {
      function.clusterBlocks = parseExtent(lexer);
    } else if (lexer.accept(".maxclusterrank")) {
      function.maxClusterBlocks = parseCount(lexer);
    } else if (lexer.accept(".explicitcluster")) {
      function.needsCluster = true;
    } else if (lexer.accept(".blocksareclusters")) {
      function.gridCountsClusters = true;
    } else if (!skipTuningDirective(lexer) && !skipAnnotation(lexer)) {
      lexer.failExpected("a function's body");
    }
  }
  if (function.gridCountsClusters &&
      (function.requiredThreads.empty() || function.clusterBlocks.empty())) {
    failAtLine(function.line, ".blocksareclusters needs .reqntid and .reqnctapercluster");
  }
  return function;
}

Signature parsePrototype(Lexer& lexer) {
  Signature signature;
  signature.results = parseParameters(lexer);
  lexer.expect("_");
  signature.parameters = parseParameters(lexer);
  while (skipTuningDirective(lexer)) {
  }
  lexer.expect(";");
  return signature;
}

Alias parseAlias(Lexer& lexer) {
  Alias alias;
  lexer.expect(".alias");
  alias.name = lexer.expect(TokenKind::Name, "a function's name").text;
  lexer.expect(",");
  alias.target = lexer.expect(TokenKind::Name, "a function's name").text;
  lexer.expect(";");
  return alias;
}

Declaration parsePiece(const SourcePiece& piece) {
  Lexer lexer(piece.text, piece.line);
  if (lexer.at(".alias")) {
    return parseAlias(lexer);
  }
  Lexer ahead = lexer;
  const Linkage linkage = parseLinkage(ahead);
  if (!ahead.at(".entry") && !ahead.at(".func")) {
    Variable variable = parseDeclarator(ahead, parseVariableType(ahead));
    variable.linkage = linkage;
    ahead.expect(";");
    return variable;
  }
  Function function = parseFunctionHeader(lexer);
  if (lexer.at("{")) {
    function.body = parseBody(lexer);
  }
  return function;
}

}  // namespace anywarp::ptx
