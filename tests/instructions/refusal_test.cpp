#include <gmock/gmock.h>

#include "compiler/lower/lower.h"
#include "ptx/program.h"

namespace anywarp::compiler {
namespace {

/// Lowers a kernel whose body starts on line 3, and gives the error.
std::string errorOf(const std::string& body, const std::string& declarations = "") {
  try {
    const ptx::Program program(
        {".version 9.0 .target sm_90 .address_size 64 " + declarations +
         "\n.entry k(.param .b32 x) { .reg .b32 r<4>; .reg .b64 d; .reg .pred p;\n" + body + "}"});
    llvm::LLVMContext context;
    lowerKernel(program.slice(program.kernelCount() - 1).source, context);
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

TEST(Refusal, NamesTheLineAndTheInstruction) {
  EXPECT_EQ(
      errorOf("mov.b32 r0, 1;\nwgmma.fence.sync.aligned;"),
      "PTX line 4: wgmma.fence.sync.aligned: wgmma is not supported. Build the kernel for sm_80.");
}

TEST(Refusal, NothingIsIgnored) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"frobnicate.b32 r0;", "frobnicate.b32: this instruction is not supported"},
      {"add.future.s32 r0, r1, r2;", "the modifier .future is not supported"},
      {"add.sat.u32 r0, r1, r2;", "the modifier .sat is not supported"},
      {"add.rn.rz.f32 r0, r1, r2;", "the modifier .rz is not supported"},
      {"add.ftz.f64 d, d, d;", "the modifier .ftz is not supported"},
      {"cvt.rs.f16x2.f32 r0, r1, r2, r3;", "the modifier .rs is not supported"},
      {"cvt.rn.satfinite.e2m1x2.f32 r0, r1, r2;", "a type that anywarp supports"},
      {"popc.b16 r0, r1;", "the type .b16 is not supported"},
      {"mul.s32 r0, r1, r2;", "it needs .lo or .hi or .wide"},
      {"add.s32 r0, r1;", "too few operands"},
      {"add.s32 r0, r1, r2, r3;", "too many operands"},
      {"add.s32 r0, r1, r4;", "r4 is not declared"},
      {"add.s32 r0, r1.h0, r2;", "r1 has no element .h0"},
      {"add.s32 r0, -r1, r2;", "expected a register or a constant"},
      {"add.s64 d, d, r0;", "r0 cannot hold a .s64"},
      {"add.s32 r0, r1, 1.5;", "no value of type .s32"},
      {"mov.b32 %laneid, 1;", "%laneid is not declared"},
      {"mov.b32 r0, %pm0;", "%pm0 is not supported"},
      {"@r0 ret;", "r0 cannot hold a .pred"},
      {"bra nowhere;", "nowhere is not declared"},
      {"mov.b32 1, r0;", "expected a name"},
      {"a: a:", "a is declared twice"},
      {"ld.v2.b32 {r0, r1, r2}, [d];", "a destination of 2 elements"},
      {"ld.shared.b32 r0, [x];", "x is in another state space"},
      {"st.param.b32 [x], r0;", "cannot be written"},
      {"ld.global.b32 r0, [r1];", "needs 64 bits"},
      {".reg .b16 h; ld.local.b32 r0, [h];", "16-bit addresses"},
      {"ld.const.b32 r0, [r1];", "needs its variable to be named"},
      {".local .b8 many<70000>;", "more than the limit"},
      {".global .b8 a[1] = {1, 2};", "more initial values"},
      {".shared .b8 a = 1;", "only .global and .const"},
      {".local .b8 huge[1 << 30];", "more than the limit"},
      {".shared .b8 huge[1 << 30];", "does not fit in shared memory"},
      {"tcgen05.fence::before_thread_sync;", "tcgen05 is not supported"},
      {"multimem.st.global.f32 [d], r0;", "multimem is not supported"},
      {"cp.async.bulk.global.global.bulk_group [d], [d], 16;", "a destination and a source"},
      {"cp.async.bulk.shared::cta.global [r0], [d], 16, [r1];", "mbarrier::complete_tx::bytes"},
      {"cp.reduce.async.bulk.global.shared::cta.bulk_group.min.f32 [d], [r0], 16;",
       "does not apply to .f32"},
      {"cp.async.bulk.prefetch.tensor.2d.L2.global [d, {r0}];", "an operand of 2 elements"},
      {"cp.async.bulk.prefetch.tensor.2d.L2.global [d];", "a tensor map and coordinates"},
      {"cp.async.bulk.prefetch.tensor.2d.L2.global.im2col [d, {r0, r0}];", "does not apply to .2d"},
      {"cp.async.bulk.prefetch.tensor.3d.L2.global.im2col::w [d, {r0, r0, r0}];",
       ".im2col::w is not supported"},
      {"tensormap.replace.tile.box_dim.b1024.b32 [d], 5, r0;", "must be below 5"},
      {"tensormap.replace.tile.elemtype.b1024.b32 [d], 13;", "only values up to 12"},
      {"st.bulk [d], 8, 1;", "the value must be 0"},
      {"st.async.b32 [d], r0, [d];", "mbarrier::complete_tx::bytes"},
      {".reg .b16 h; mapa.u64 d, d, 0; ld.shared.b32 r0, [h];", "no 16-bit addresses"}};
  for (const auto& [body, message] : cases) {
    EXPECT_THAT(errorOf(body),
                testing::AllOf(testing::StartsWith("PTX line 3: "), testing::HasSubstr(message)))
        << body;
  }
}

TEST(Refusal, UnresolvedSymbolsFailOnlyTheirUsers) {
  const std::string declarations = ".extern .func f(); .extern .global .b32 v; .global .texref t;";
  EXPECT_EQ(errorOf("ret;", declarations), "no error");
  EXPECT_THAT(errorOf("call f;", declarations),
              testing::HasSubstr("no module defines the function f"));
  EXPECT_THAT(errorOf("ld.b32 r0, [v];", declarations),
              testing::HasSubstr("no module defines the variable v"));
  EXPECT_THAT(errorOf("mov.u64 d, t;", declarations),
              testing::HasSubstr("Use a texture or surface object"));
}

}  // namespace
}  // namespace anywarp::compiler
