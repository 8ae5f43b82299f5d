#include "device/gpu/self_test.h"

#include <cmath>
#include <span>

#include "compilation/kernel_compiler.h"
#include "ptx/program.h"
#include "support/bytes.h"

namespace anywarp::gpu {
namespace {

constexpr std::string_view kOpening = R"(.version 8.0
.target sm_80
.address_size 64
.entry self_test(.param .u64 words) {
.reg .b64 %words, %own, %a; .reg .b32 %thread, %block, %r<4>; .reg .f64 %d; .reg .pred %p;
.shared .align 4 .b32 tile[128];
ld.param.u64 %words, [words];
mov.u32 %thread, %tid.x;
mov.u32 %block, %ctaid.x;
mad.wide.u32 %own, %thread, 4, %words;
)";

constexpr std::string_view kWarps = R"(
and.b32 %r0, %thread, 3;
setp.eq.u32 %p, %r0, 1;
vote.sync.ballot.b32 %r1, %p, -1;
shfl.sync.bfly.b32 %r2, %thread, 21, 31, -1;
add.u32 %r1, %r1, %r2;
mov.u32 %r0, tile;
mad.lo.u32 %r2, %thread, 4, %r0;
st.shared.u32 [%r2], %r1;
setp.ge.u32 %p, %thread, 64;
@%p ret;
bar.sync 0;
ld.shared.u32 %r1, [%r2+128];
st.global.u32 [%own], %r1;
)";

constexpr std::string_view kLongLoop = R"(
ld.global.u32 %r0, [%words];
mov.u32 %r1, 0;
again:
mad.lo.u32 %r1, %r1, 5, 1;
sub.u32 %r0, %r0, 1;
setp.ne.u32 %p, %r0, 0;
@%p bra again;
st.global.u32 [%words], %r1;
)";

constexpr std::string_view kChain = R"(
mad.wide.u32 %a, %block, 4, %words;
wait:
ld.volatile.global.u32 %r0, [%a];
setp.eq.u32 %p, %r0, 0;
@%p bra wait;
add.u32 %r0, %r0, 1;
st.volatile.global.u32 [%a+4], %r0;
)";

/// x * x - 1 needs more bits than the product has.
constexpr std::string_view kFloats = R"(
ld.global.v4.b32 {%r0, %r1, %r2, %r3}, [%words];
fma.rn.f32 %r0, %r0, %r0, 0fBF800000;
min.f32 %r3, %r1, %r2;
min.f32 %block, %r2, %r1;
max.f32 %thread, %r1, %r2;
max.f32 %r2, %r2, %r1;
and.b32 %r1, %r3, %block;
or.b32 %r2, %r2, %thread;
st.global.v4.b32 [%words], {%r0, %r1, %r2, 0};
)";

constexpr std::string_view kDoubles = R"(
ld.global.f64 %d, [%words];
fma.rn.f64 %d, %d, %d, 0dBFF0000000000000;
st.global.f64 [%words], %d;
)";

template <typename Word>
std::vector<Word> runOn(Device& device, std::string_view body, Dim3 grid, Dim3 block,
                        std::vector<Word> words) {
  const ptx::Program program({formatted("{}{}}}", kOpening, body)});
  const CompiledKernel compiled =
      compileKernel("self_test", encode(program.slice(0).source), device.target(block, true));
  const Extent extent{words.size() * sizeof(Word)};
  const Pitched host{reinterpret_cast<Address>(words.data())};
  const Pitched memory{device.allocate(extent.rowBytes, MemoryKind::Device)};
  const auto parameters = std::as_bytes(std::span(&memory.address, 1));
  const auto group = device.createQueueGroup();
  const auto queue = group->createQueue();
  queue->wait(queue->submit(Copy{memory, host, extent}));
  queue->submit(Launch{.kernel = device.load(compiled, "self_test"),
                       .grid = grid,
                       .block = block,
                       .parameters = {parameters.begin(), parameters.end()}});
  queue->wait(queue->submit(Copy{host, memory, extent}));
  if (const std::optional<Error> fault = group->fault()) {
    throw Error(*fault);
  }
  return words;
}

bool warpsWork(Device& device) {
  std::vector<uint32_t> expected(96);
  for (uint32_t thread = 0; thread < 64; ++thread) {
    expected[thread] = 0x22222222 + ((thread + 32) ^ 21);
  }
  return runOn(device, kWarps, {}, {96}, std::vector<uint32_t>(96)) == expected;
}

bool longLoopsFinish(Device& device) {
  constexpr uint32_t kRounds = 100'000;
  uint32_t expected = 0;
  for (uint32_t round = 0; round < kRounds; ++round) {
    expected = expected * 5 + 1;
  }
  return runOn<uint32_t>(device, kLongLoop, {}, {}, {kRounds}).front() == expected;
}

/// There are more blocks than any device holds at once.
bool earlierBlocksProgress(Device& device, AdapterKind kind) {
  const uint32_t blocks = kind == AdapterKind::Software ? 64 : 8192;
  std::vector<uint32_t> words(blocks + 1);
  words.front() = 1;
  return runOn(device, kChain, {blocks}, {}, words).back() == blocks + 1;
}

}  // namespace

std::string findMalfunction(Device& device, AdapterKind kind) {
  if (!warpsWork(device)) {
    return "in the self-test, warp operations or a barrier gave a wrong result";
  }
  if (!longLoopsFinish(device)) {
    return "in the self-test, it cut a long loop short";
  }
  if (!earlierBlocksProgress(device, kind)) {
    return "in the self-test, blocks could not wait for earlier ones";
  }
  return "";
}

Arithmetic measureArithmetic(Device& device, bool hasDoubles) {
  const std::vector floats = runOn<float>(device, kFloats, {}, {}, {1 + 0x1p-13F, 0.0F, -0.0F, 0});
  return {.fusesFloats = floats[0] == 0x1p-12F + 0x1p-26F,
          .fusesDoubles =
              hasDoubles &&
              runOn<double>(device, kDoubles, {}, {}, {1 + 0x1p-30}).front() == 0x1p-29 + 0x1p-60,
          .ordersZeros = std::signbit(floats[1]) && !std::signbit(floats[2])};
}

}  // namespace anywarp::gpu
