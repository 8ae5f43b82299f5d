#include "device/gpu/self_test.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "device/gpu/trial_kernel.h"
#include "protocol/services.h"

namespace anywarp::gpu {
namespace {

constexpr std::string_view kOpening = R"(.version 8.0
.target sm_80
.address_size 64
.entry self_test(.param .u64 words) {
.reg .b64 %words, %own, %a; .reg .b32 %thread, %block, %r<4>; .reg .f64 %d; .reg .pred %p;
.shared .align 16 .b32 tile[128];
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

/// Each thread has a MatrixLane. Lanes 0 to 15 have the left halves of A's rows.
constexpr std::string_view kMatrices = R"(
.reg .b32 %x<4>, %b<4>, %c<4>, %s<4>, %h<2>; .reg .f32 %f<4>;
mad.wide.u32 %a, %thread, 96, %words;
ld.global.v4.b32 {%x0, %x1, %x2, %x3}, [%a];
ld.global.v4.b32 {%b0, %b1, %b2, %b3}, [%a+16];
ld.global.v4.b32 {%c0, %c1, %c2, %c3}, [%a+32];
mov.u32 %r0, tile;
and.b32 %r1, %thread, 15; mad.lo.u32 %r0, %r1, 32, %r0;
and.b32 %r1, %thread, 16; add.u32 %r0, %r0, %r1;
st.shared.v4.b32 [%r0], {%x0, %x1, %x2, %x3};
bar.warp.sync -1;
ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%x0, %x1, %x2, %x3}, [%r0];
mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32
  {%f0, %f1, %f2, %f3}, {%x0, %x1, %x2, %x3}, {%b0, %b1}, {0.0, 0.0, 0.0, 0.0};
mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16
  {%h0, %h1}, {%x0, %x1, %x2, %x3}, {%b0, %b1}, {%b0, %b1};
mma.sync.aligned.m16n8k16.row.col.s32.s8.s8.s32
  {%s0, %s1, %s2, %s3}, {%c0, %c1}, {%c2}, {%c3, %c3, %c3, %c3};
st.global.v4.f32 [%a+48], {%f0, %f1, %f2, %f3};
st.global.v4.b32 [%a+64], {%s0, %s1, %s2, %s3};
st.global.v2.b32 [%a+80], {%h0, %h1};
)";

struct alignas(16) MatrixLane {
  std::array<_Float16, 8> halfOfRow;
  alignas(16) std::array<_Float16, 4> halvesOfB;  // and of C
  alignas(16) std::array<int8_t, 8> bytesOfA;
  std::array<int8_t, 4> bytesOfB;
  int32_t addend;
  std::array<float, 4> floatSums;
  std::array<int32_t, 4> integerSums;
  std::array<_Float16, 4> halfSums;
};
static_assert(sizeof(MatrixLane) == 96 && offsetof(MatrixLane, halfSums) == 80);

/// Small, so that each sum is exact in any order, and without symmetry.
int8_t elementOfA(uint32_t row, uint32_t k) {
  return static_cast<int8_t>((row * 7 + k * k * 3 + row * k) % 17 - 8);
}
int8_t elementOfB(uint32_t k, uint32_t column) { return elementOfA(column + 5, k + 2); }

/// The places are those of ISA 9.7.14.5.
MatrixLane operandsOfLane(uint32_t lane) {
  const uint32_t group = lane / 4;
  const uint32_t part = lane % 4;
  MatrixLane own{.addend = static_cast<int32_t>(lane) * 100'000};
  for (uint32_t i = 0; i < 8; ++i) {
    own.halfOfRow[i] = elementOfA(lane % 16, lane / 16 * 8 + i);
    own.bytesOfA[i] = elementOfA(group + i / 4 * 8, part * 4 + i % 4);
  }
  for (uint32_t i = 0; i < 4; ++i) {
    own.halvesOfB[i] = elementOfB(part * 2 + i % 2 + i / 2 * 8, group);
    own.bytesOfB[i] = elementOfB(part * 4 + i, group);
  }
  return own;
}

bool hasRightSums(const MatrixLane& own, uint32_t lane) {
  bool right = true;
  for (uint32_t i = 0; i < 4; ++i) {
    int32_t sum = 0;
    for (uint32_t k = 0; k < 16; ++k) {
      sum += elementOfA(lane / 4 + i / 2 * 8, k) * elementOfB(k, lane % 4 * 2 + i % 2);
    }
    right &= own.floatSums[i] == static_cast<float>(sum) &&
             own.integerSums[i] == sum + own.addend &&
             own.halfSums[i] == static_cast<_Float16>(sum) + own.halvesOfB[i];
  }
  return right;
}

template <typename Word>
std::vector<Word> runOn(Device& device, std::string_view body, Dim3 grid, Dim3 block,
                        std::vector<Word> words) {
  const Extent extent{words.size() * sizeof(Word)};
  const Pitched host{reinterpret_cast<Address>(words.data())};
  const Pitched memory{device.allocate(extent.rowBytes, MemoryKind::Device)};
  const auto group = device.createQueueGroup();
  const auto queue = group->createQueue();
  queue->wait(queue->submit(Copy{memory, host, extent}));
  queue->submit(
      launchOfTrial(device, formatted("{}{}}}", kOpening, body), grid, block, memory.address));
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

bool multipliesMatrices(Device& device) try {
  std::vector<MatrixLane> lanes(kWarpSize);
  for (uint32_t lane = 0; lane < kWarpSize; ++lane) {
    lanes[lane] = operandsOfLane(lane);
  }
  uint32_t lane = 0;
  return std::ranges::all_of(runOn(device, kMatrices, {}, {kWarpSize}, lanes),
                             [&](const MatrixLane& own) { return hasRightSums(own, lane++); });
} catch (const Error&) {
  return false;
}

}  // namespace anywarp::gpu
