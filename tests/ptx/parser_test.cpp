#include "ptx/parser.h"

#include <gmock/gmock.h>

#include <bit>

namespace anywarp::ptx {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

Constant evaluate(const std::string& text) {
  Lexer lexer(text);
  const Constant value = parseConstant(lexer);
  EXPECT_TRUE(lexer.at(TokenKind::End)) << text;
  return value;
}

class Parser : public testing::Test {
 protected:
  Block parse(const std::string& body) {
    piece_ = {.text = ".entry k() {" + body + "}", .line = 10};
    return *std::get<Function>(parsePiece(piece_)).body;
  }

 private:
  SourcePiece piece_;
};

TEST(Constants, FollowTheRulesOfTheIsa) {
  const std::vector<std::pair<std::string, int64_t>> cases = {{"0x1Fe", 510},
                                                              {"017", 15},
                                                              {"0b101", 5},
                                                              {"0U", 0},
                                                              {"1 + 2 * 3", 7},
                                                              {"-7 / 2", -3},
                                                              {"-8 >> 1", -4},
                                                              {"-1 < 0", 1},
                                                              {"-1 < 0U", 0},
                                                              {"(.u64)-1 >> 63", 1},
                                                              {"-1 % 10", 5},
                                                              {"1 << 64", 0},
                                                              {"WARP_SZ - 1", 31},
                                                              {"0 ? 1 : 2", 2},
                                                              {"!3 || ~0", 1},
                                                              {"1.5 > 1.0", 1},
                                                              {"(1 << 63) / -1", INT64_MIN},
                                                              {"6 & 3 | 8 ^ 1", 11}};
  for (const auto& [text, value] : cases) {
    EXPECT_EQ(static_cast<int64_t>(evaluate(text).bits), value) << text;
  }
}

TEST(Constants, TakeTheTypeOfTheirUse) {
  EXPECT_EQ(evaluate("1.5e-1").as(Type::F32), std::bit_cast<uint32_t>(0.15F));
  EXPECT_EQ(evaluate("0f7F800001").as(Type::B32), 0x7F800001);
  EXPECT_EQ(evaluate("-0f3F800000").as(Type::F64), std::bit_cast<uint64_t>(-1.0));
  EXPECT_EQ(evaluate("-1").as(Type::U16), 0xFFFF);
  EXPECT_EQ(evaluate("2").as(Type::Pred), 1);
  EXPECT_EQ(evaluate("1.0").as(Type::S32), std::nullopt);
}

TEST(Constants, BadOnesAreErrors) {
  for (const char* text : {"1 / 0", "0f123", "09", "18446744073709551616", "1.0 << 2", "0x", "("}) {
    EXPECT_THROW(evaluate(text), Error) << text;
  }
}

TEST_F(Parser, ReadsEveryFormOfOperand) {
  const Block block = parse("@!p op.shared::cta.2d {a, _}|q, [b+-4], !r, -c.h1, t[2], -3;");
  const auto& instruction = std::get<Instruction>(block.statements.at(0));
  EXPECT_EQ(instruction.guard, "p");
  EXPECT_TRUE(instruction.guardInverted);
  EXPECT_THAT(instruction.modifiers, ElementsAre("shared::cta", "2d"));
  const std::vector<Operand>& operands = instruction.operands;
  ASSERT_EQ(operands.size(), 6);
  EXPECT_EQ(operands[0].elements.at(0).elements.at(1).kind, Operand::Kind::Sink);
  EXPECT_EQ(operands[1].elements.at(0).constant.bits, -uint64_t{4});
  EXPECT_TRUE(operands[2].inverted);
  EXPECT_TRUE(operands[3].negated);
  EXPECT_EQ(operands[3].selector, "h1");
  EXPECT_TRUE(operands[4].indexed);
  EXPECT_EQ(operands[5].constant.bits, -uint64_t{3});
}

TEST_F(Parser, KeepsLocationsSkipsPragmasAndCountsLines) {
  const Block block = parse(
      "/* one\n two */ .loc 1 2 3, function_name $L__info+4, inlined_at 1 5 6\r\n"
      ".pragma \"nounroll\"; // }\n"
      "ret;");
  ASSERT_EQ(block.statements.size(), 2);
  EXPECT_EQ(std::get<Location>(block.statements[0]).position, (SourcePosition{1, 2, 3}));
  EXPECT_EQ(std::get<Location>(block.statements[0]).inlinedAt, (SourcePosition{1, 5, 6}));
  EXPECT_EQ(std::get<Instruction>(block.statements[1]).line, 13);
}

TEST_F(Parser, NamesTheLineOfAnError) {
  EXPECT_THAT([&] { parse("\nadd.s32 a, b c;"); },
              ThrowsMessage<Error>("PTX line 11: expected ';', found 'c'"));
}

TEST_F(Parser, RefusesDeepNesting) {
  for (const std::string& body : {std::string(100000, '{'), "mov a, " + std::string(100000, '('),
                                  "mov a, " + std::string(100000, '[')}) {
    EXPECT_THAT([&] { parse(body); }, ThrowsMessage<Error>(HasSubstr("nested more than")));
  }
}

}  // namespace
}  // namespace anywarp::ptx
