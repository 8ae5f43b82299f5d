#include "ptx/program.h"

#include <gmock/gmock.h>

#include <cstring>

#include "support/bytes.h"
#include "support/error.h"

namespace anywarp::ptx {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

std::string unit(const std::string& declarations) {
  return ".version 8.0\n.target sm_80, debug\n.address_size 64\n" + declarations;
}

std::string sliceText(const Program& program, std::string_view kernel) {
  std::string text;
  for (const SourcePiece& piece : program.slice(program.findKernel(kernel).value()).source.pieces) {
    text += piece.text + "\n";
  }
  return text;
}

template <typename T>
std::vector<T> initialValues(const Program& program, std::string_view name) {
  const ProgramVariable& variable = program.variables()[program.findVariable(name).value()];
  std::vector<T> values(variable.size / sizeof(T));
  std::memcpy(values.data(), variable.initialBytes.data(), variable.initialBytes.size());
  return values;
}

TEST(Program, LaysOutParameters) {
  const Program program({unit(R"(
    .visible .entry k(.param .u8 a, .param .u64 .ptr .global .align 1 b,
                      .param .align 32 .b8 c[5], .param .f32 d) .maxntid 8, 4 .minnctapersm 2 {}
    .entry other .reqntid 64 {})")});
  const KernelSignature signature = program.signature(0);
  EXPECT_THAT(signature.parameters,
              ElementsAre(FieldsAre(0, 1), FieldsAre(8, 8), FieldsAre(32, 5), FieldsAre(40, 4)));
  EXPECT_EQ(signature.parameterBytes, 44);
  EXPECT_EQ(signature.maxThreads, 32);
  EXPECT_EQ(signature.target, 80);
  EXPECT_THAT(program.signature(1).requiredBlockSize, ElementsAre(64, 1, 1));
}

TEST(Program, ReadsWhatKernelsSayOfClusters) {
  const Program program({unit(R"(
    .entry fixed .reqntid 32 .reqnctapercluster 2, 3 .blocksareclusters {}
    .entry bounded .explicitcluster .maxclusterrank 4 {}
    .entry incomplete .blocksareclusters {})")});
  EXPECT_THAT(program.signature(0).requiredCluster, ElementsAre(2, 3, 1));
  EXPECT_TRUE(program.signature(0).gridCountsClusters);
  EXPECT_FALSE(program.signature(0).needsCluster);
  EXPECT_TRUE(program.signature(1).needsCluster);
  EXPECT_EQ(program.signature(1).maxClusterBlocks, 4);
  EXPECT_THROW(program.signature(2), Error);
}

TEST(Program, InitializesVariables) {
  const Program program({unit(R"(
    .global .s16 grid[][3] = {{1, -2}, {}, {3}}, plain;
    .const .v2 .f32 pair = {1.5, 0f40000000};
    .global .attribute(.managed) .u64 pointer = generic(grid)+4;
    .global .u8 packed[2] = {0xFF00(generic(pair)), 0xFF00(0x1234)};)")});
  EXPECT_THAT(initialValues<int16_t>(program, "grid"), ElementsAre(1, -2, 0, 0, 0, 0, 3, 0, 0));
  EXPECT_THAT(initialValues<float>(program, "pair"), ElementsAre(1.5, 2));
  EXPECT_THAT(initialValues<uint8_t>(program, "packed"), ElementsAre(0, 0x12));
  EXPECT_TRUE(program.variables()[3].managed);
  EXPECT_THAT(program.variables()[3].relocations, ElementsAre(FieldsAre(0, 0, 4, 8, 0)));
  EXPECT_THAT(program.variables()[4].relocations, ElementsAre(FieldsAre(0, 2, 0, 1, 8)));
}

TEST(Program, SliceDoesNotDependOnTheRestOfTheModule) {
  const std::string used = ".global .u32 x = 1; .func f() { ld.u32 a, [x]; } .entry k { call f; }";
  const Program alone({unit(used)});
  const Program among({unit(".global .u32 y; .func g(.nonsense) { ` 09 ] } " + used)});
  EXPECT_EQ(encode(alone.slice(0).source), encode(among.slice(0).source));
  EXPECT_THAT(among.slice(0).variables, ElementsAre(1));
}

TEST(Program, LinksUnits) {
  const Program program({unit(R"(.extern .func shared(); .func local() { first; }
                                 .weak .func chosen() { weak; }
                                 .visible .entry k { call shared; call chosen; })"),
                         unit(R"(.func local() { second; } .visible .func chosen() { strong; }
                                 .visible .func shared() { call local; })")});
  const std::string text = sliceText(program, "k");
  EXPECT_THAT(text, testing::AllOf(HasSubstr("second;"), HasSubstr("strong;")));
  EXPECT_THAT(text, Not(testing::AnyOf(HasSubstr("first;"), HasSubstr("weak;"))));
}

TEST(Program, IndirectCallReachesAddressedFunctionsOfItsType) {
  const Program program({unit(R"(
    .func inTable(.param .b32 a) {} .func inCode(.param .b32 a) {}
    .func otherType(.param .b64 a) {} .func onlyCalled(.param .b32 a) {}
    .global .u64 table[2] = {inTable, otherType};
    .entry setup { mov.u64 a, inCode; call onlyCalled, (a); }
    .entry k { p: .callprototype _ (.param .b32 _); call a, (b), p; })")});
  const std::vector<SourcePiece> pieces = program.slice(1).source.pieces;
  ASSERT_EQ(pieces.size(), 3);
  EXPECT_THAT(pieces[1].text, HasSubstr("inTable"));
  EXPECT_EQ(pieces[1].id, initialValues<uint64_t>(program, "table")[0]);
  EXPECT_THAT(pieces[2].text, HasSubstr("inCode"));
  EXPECT_EQ(pieces[2].id, program.slice(0).source.pieces[1].id);
}

TEST(Program, FindsAKernelByItsAddress) {
  const Program program({unit(".entry parent { mov.u64 a, child; } .entry child { body; }")});
  const SourcePiece child = program.slice(0).source.pieces.at(1);
  EXPECT_THAT(child.text, Not(HasSubstr("body")));
  EXPECT_EQ(program.kernelAt(child.id), 1);
}

TEST(Program, ReadsTextAsUsersSaveIt) {
  const Program program(
      {"\xEF\xBB\xBF// caf\xC3\xA9\r\n.version 9.4\r\n.target sm_121a\r\n"
       ".file 1 \"C:\\\\a {\\\\b.cu\", 0, 0\r\n.section .debug_str { .b8 1 }\r\n"
       ".entry k() { /* } */ .pragma \"}\"; // }\r\n}\r\n" +
       std::string(3, '\0')});
  EXPECT_EQ(program.kernelName(0), "k");
  EXPECT_EQ(program.slice(0).source.pieces[0].line, 6);
}

TEST(Program, MappingDoublesIsHarmlessWithoutAny) {
  EXPECT_EQ(Program({".version 1.4 .target sm_20, map_f64_to_f32 .entry k {}"}).kernelCount(), 1);
}

TEST(Program, BadModulesAreNamedErrors) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "'.version'"},
      {".version 10.0 .target sm_80", "newer than 9.x"},
      {".version 8.0 .target sm_130", "newer than sm_121"},
      {".version 8.0 .target sm_80 .address_size 32", "64-bit"},
      {".version 1.4 .target sm_20, map_f64_to_f32 .global .f64 x;", "doubles cannot be mapped"},
      {unit(".entry k() { ret;"), "line 4: this '{' is never closed"},
      {unit(".entry k(.param"), "cut short"},
      {unit(".entry k {} .entry k {}"), "defined twice"},
      {unit(".global .u8 a[1] = {1, 2};"), "more initial values"},
      {unit(".global .u8 a[1 << 41];"), "larger than the limit"},
      {unit(".global .u8 a[2][1 << 32] = {{1}, {2}};"), "more than the limit"},
      {unit(".global .u64 a = missing;"), "address of missing"},
      {unit("#define A"), "preprocessor"},
      {unit(std::string(1, '\0') + ".entry k {}"), "null byte"}};
  for (const auto& each : cases) {
    EXPECT_THAT([&] { const Program program({each.first}); },
                ThrowsMessage<Error>(HasSubstr(each.second)));
  }
}

}  // namespace
}  // namespace anywarp::ptx
