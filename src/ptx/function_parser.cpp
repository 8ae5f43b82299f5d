// The statements of a function's body (ISA 4.3 and 6).
#include "ptx/initializer.h"
#include "ptx/limits.h"
#include "ptx/parser.h"

namespace anywarp::ptx {
namespace {

Operand parseOperand(Lexer& lexer);

Operand parseGroup(Lexer& lexer, Operand::Kind kind, std::string_view close) {
  const Lexer::Nesting nesting(lexer);
  Operand group{.kind = kind};
  lexer.take();
  if (kind != Operand::Kind::List || !lexer.at(close)) {
    do {
      group.elements.push_back(parseOperand(lexer));
    } while (lexer.accept(","));
  }
  lexer.expect(close);
  return group;
}

bool atVariableName(const Lexer& lexer) {
  return lexer.at(TokenKind::Name) && !lexer.at("WARP_SZ");
}

Operand parseName(Lexer& lexer) {
  Operand operand{.name = lexer.take().text};
  if (operand.name == "_") {
    return {.kind = Operand::Kind::Sink};
  }
  if (lexer.at(TokenKind::Directive)) {
    operand.selector = lexer.take().text.substr(1);
  }
  if (lexer.accept("[")) {
    operand.indexed = true;
    if (atVariableName(lexer)) {
      operand.elements.push_back({.name = lexer.take().text});
    }
    if (operand.elements.empty() || !lexer.at("]")) {
      operand.constant.bits = parseInteger(lexer);
    }
    lexer.expect("]");
  } else if (lexer.at("+") || lexer.at("-")) {
    operand.constant.bits = parseInteger(lexer);
  }
  return operand;
}

Operand parseSingleOperand(Lexer& lexer) {
  if (atVariableName(lexer)) {
    return parseName(lexer);
  }
  if (lexer.at("[")) {
    Operand address = parseGroup(lexer, Operand::Kind::Address, "]");
    lexer.accept(".unified");  // such a variable is reached as any other is
    return address;
  }
  if (lexer.at("{")) {
    return parseGroup(lexer, Operand::Kind::Vector, "}");
  }
  if (lexer.at("!") || lexer.at("-")) {
    Lexer ahead = lexer;
    const bool inverted = ahead.take().text == "!";
    if (atVariableName(ahead)) {
      lexer.take();
      Operand operand = parseName(lexer);
      operand.inverted = inverted;
      operand.negated = !inverted;
      return operand;
    }
  }
  if (lexer.at(",") || lexer.at(";")) {
    lexer.failExpected("an operand");
  }
  return {.kind = Operand::Kind::Constant, .constant = parseConstant(lexer)};
}

Operand parseOperand(Lexer& lexer) {
  Operand first = parseSingleOperand(lexer);
  if (!lexer.accept("|")) {
    return first;
  }
  return {.kind = Operand::Kind::Pair, .elements = {std::move(first), parseSingleOperand(lexer)}};
}

/// What follows the opcode.
void finishInstruction(Lexer& lexer, Instruction& instruction) {
  instruction.modifiers.reserve(4);
  while (lexer.at(TokenKind::Directive)) {
    instruction.modifiers.push_back(lexer.take().text.substr(1));
  }
  if (lexer.accept(";")) {
    return;
  }
  instruction.operands.reserve(3);
  do {
    // Anywhere else, a parenthesis starts a constant expression.
    const bool list = lexer.at("(") && instruction.opcode == "call";
    instruction.operands.push_back(list ? parseGroup(lexer, Operand::Kind::List, ")")
                                        : parseOperand(lexer));
  } while (lexer.accept(","));
  lexer.expect(";");
}

TargetList parseTargets(Lexer& lexer, std::string_view name) {
  constexpr uint64_t kMaxTargets = 1 << 16;
  TargetList list{.name = name};
  do {
    const std::string_view target = lexer.expect(TokenKind::Name, "a target's name").text;
    if (!lexer.accept("<")) {
      list.targets.emplace_back(target);
      continue;
    }
    const uint64_t count = parseIntegerLiteral(lexer);
    if (count > kMaxTargets || list.targets.size() + count > kMaxTargets) {
      lexer.fail(formatted("more than {} targets", kMaxTargets), Status::UnsupportedPtx);
    }
    for (uint64_t i = 0; i < count; ++i) {
      list.targets.push_back(formatted("{}{}", target, i));
    }
    lexer.expect(">");
  } while (lexer.accept(","));
  lexer.expect(";");
  return list;
}

Statement parseLabelled(Lexer& lexer, const Token& label) {
  if (lexer.accept(".callprototype")) {
    return Prototype{label.text, parsePrototype(lexer)};
  }
  if (lexer.accept(".branchtargets") || lexer.accept(".calltargets")) {
    return parseTargets(lexer, label.text);
  }
  return Label{label.text, label.line};
}

Statement parseInstructionOrLabel(Lexer& lexer) {
  Instruction instruction{.line = lexer.peek().line};
  if (lexer.accept("@")) {
    instruction.guardInverted = lexer.accept("!");
    instruction.guard = lexer.expect(TokenKind::Name, "a predicate").text;
  }
  const Token first = lexer.expect(TokenKind::Name, "an instruction");
  if (instruction.guard.empty() && lexer.accept(":")) {
    return parseLabelled(lexer, first);
  }
  instruction.opcode = first.text;
  finishInstruction(lexer, instruction);
  return instruction;
}

/// What a function's declarations may still take.
struct Budget {
  uint64_t initializedBytes = kMaxInitializedBytes;
  uint32_t rangeVariables = kMaxRangeVariables;
};

void parseDeclaration(Lexer& lexer, Block& block, Budget& budget) {
  const Linkage linkage = parseLinkage(lexer);
  if (lexer.at(".func")) {  // it only announces a function of the module
    parseFunctionHeader(lexer);
    lexer.expect(";");
    return;
  }
  Variable type = parseVariableType(lexer);
  type.linkage = linkage;
  do {
    Variable variable = parseDeclarator(lexer, type);
    if (!variable.range && lexer.accept("=")) {
      variable.initializer = lexer.peek();
      parseInitializer(lexer, variable, budget.initializedBytes);
    }
    for (Variable& each : expandRange(std::move(variable), budget.rangeVariables)) {
      block.statements.emplace_back(std::move(each));
    }
  } while (lexer.accept(","));
  lexer.expect(";");
}

Block parseBlock(Lexer& lexer, Budget& budget) {
  const Lexer::Nesting nesting(lexer);
  Block block;
  lexer.expect("{");
  while (!lexer.accept("}")) {
    if (lexer.at(TokenKind::Name) || lexer.at("@")) {
      block.statements.push_back(parseInstructionOrLabel(lexer));
    } else if (lexer.at("{")) {
      block.statements.emplace_back(parseBlock(lexer, budget));
    } else if (lexer.at(".loc")) {
      block.statements.emplace_back(parseLocation(lexer));
    } else if (!lexer.accept(";") && !skipAnnotation(lexer)) {
      if (!lexer.at(TokenKind::Directive)) {
        lexer.failExpected("an instruction");
      }
      parseDeclaration(lexer, block, budget);
    }
  }
  return block;
}

}  // namespace

Block parseBody(Lexer& lexer) {
  Budget budget;
  return parseBlock(lexer, budget);
}

}  // namespace anywarp::ptx
