// Seeded random textures and coordinates, against the CPU's sampler, which shares no code.
#include <gmock/gmock.h>

#include <bit>
#include <cmath>
#include <random>

#include "gpu/gpu_under_test.h"
#include "protocol/texture.h"

namespace anywarp::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr uint32_t kTextures = 96;
constexpr uint32_t kFetches = 2048;
constexpr size_t kTexelWords = 1 << 14;

struct Form {
  TextureAccess geometry;
  const char* code;
};

/// One thread's operands: %texture, %x0 to %x2, %g0 to %g5, %lod, %i0 to %i2 and %layer.
struct Operands {
  uint64_t texture;
  std::array<float, 3> point;
  std::array<float, 6> gradients;
  float level;
  std::array<int32_t, 3> indices;
  uint32_t layer;
};
static_assert(sizeof(Operands) == 64);

TestKernel kernelFor(const std::string& code, const std::vector<Operands>& operands) {
  const auto* words = reinterpret_cast<const uint32_t*>(operands.data());
  return {.ptx = kernelOpening() + R"(
    .reg .b32 %x<3>, %g<6>, %lod, %i<3>, %layer, %t<4>, %low, %high; .reg .b64 %own, %texture;
    mad.wide.u32 %own, %global, 64, %in;
    ld.v4.b32 {%low, %high, %x0, %x1}, [%own]; ld.v4.b32 {%x2, %g0, %g1, %g2}, [%own+16];
    ld.v4.b32 {%g3, %g4, %g5, %lod}, [%own+32]; ld.v4.b32 {%i0, %i1, %i2, %layer}, [%own+48];
    mov.b64 %texture, {%low, %high}; mov.b64 {%t0, %t1}, 0; mov.b64 {%t2, %t3}, 0;)" +
                 code +
                 "mad.wide.u32 %own, %global, 16, %out; st.v4.b32 [%own], {%t0, %t1, %t2, %t3}; }",
          .grid = {static_cast<uint32_t>(operands.size() / 32)},
          .block = {32},
          .outputWords = 4 * operands.size(),
          .input = {words, words + 16 * operands.size()}};
}

/// Textures over one array of texels, on the host and on the device alike.
class Scene {
 public:
  explicit Scene(const TextureAccess& geometry) {
    for (uint32_t& word : texels_) {
      word = std::bit_cast<uint32_t>(real(-100, 100));
    }
    for (uint32_t count = 0; count < kTextures; ++count) {
      textures_.push_back(randomTexture(geometry));
    }
    for (uint32_t count = 0; count < kFetches; ++count) {
      operands.push_back(randomOperands(count % kTextures));
    }
  }

  std::vector<uint32_t> onCpu(const std::string& code) const {
    std::vector<uint32_t> texels = texels_;
    const auto textures = texturesAt(reinterpret_cast<Address>(texels.data()));
    return runKernel(kernelFor(code, operandsAt(reinterpret_cast<Address>(textures.data()))), {});
  }

  std::vector<uint32_t> onGpu(const std::string& code) const {
    const Address textures = upload(texturesAt(upload(texels_)));
    return runOnGpu(kernelFor(code, operandsAt(textures)));
  }

  /// The bits must be the same, but for a NaN's, and for the last few of a power for sRGB.
  void expectSameResults(const std::string& code) const {
    const std::vector<uint32_t> expected = onCpu(code);
    const std::vector<uint32_t> actual = onGpu(code);
    for (size_t word = 0; word < expected.size(); ++word) {
      const TextureDescriptor& texture = textures_[operands[word / 4].texture];
      const auto wanted = std::bit_cast<float>(expected[word]);
      const auto got = std::bit_cast<float>(actual[word]);
      const bool isNear = texture.srgb && std::abs(got - wanted) <= wanted * 0x1p-21F;
      const bool areNans =
          texture.format.kind == ChannelKind::Float && std::isnan(wanted) && std::isnan(got);
      ASSERT_TRUE(expected[word] == actual[word] || isNear || areNans)
          << code << "\nword " << word << " is " << got << " (" << actual[word] << "), not "
          << wanted << " (" << expected[word] << ")";
    }
  }

  std::vector<Operands> operands;  // with a texture's index for its handle

 private:
  uint32_t below(uint32_t limit) { return random_() % limit; }
  float real(float low, float high) { return low + (high - low) * (random_() * 0x1p-32F); }

  template <typename Item>
  static Address upload(const std::vector<Item>& items) {
    Device& device = gpuUnderTest();
    const Extent extent{items.size() * sizeof(Item)};
    const Address copy = device.allocate(extent.rowBytes, MemoryKind::Device);
    const auto group = device.createQueueGroup();
    const auto queue = group->createQueue();
    queue->wait(queue->submit(Copy{{copy}, {reinterpret_cast<Address>(items.data())}, extent}));
    return copy;
  }

  std::vector<TextureDescriptor> texturesAt(Address texels) const {
    std::vector<TextureDescriptor> placed = textures_;
    for (TextureDescriptor& texture : placed) {
      for (TextureLevel& level : texture.levels) {
        level.address += texels;
      }
    }
    return placed;
  }

  std::vector<Operands> operandsAt(Address textures) const {
    std::vector<Operands> placed = operands;
    for (Operands& each : placed) {
      each.texture = textures + each.texture * sizeof(TextureDescriptor);
    }
    return placed;
  }

  TextureDescriptor randomTexture(const TextureAccess& geometry) {
    const auto kind = static_cast<ChannelKind>(below(5));
    const uint32_t widths = kind > ChannelKind::Float ? 2 : 3;
    TextureDescriptor texture{
        .format = {kind, kind == ChannelKind::Float ? 2U << below(2) : 1U << below(widths),
                   1U << below(3)},
        .layered = geometry.layered,
        .cubemap = geometry.cubemap,
        .linearMemory = geometry.dimensions == 1 && !geometry.layered && below(3) == 0,
        .normalizedCoordinates = below(3) != 0,
        .srgb = kind == ChannelKind::UnsignedNormalized && below(2) == 0,
        .filter = static_cast<FilterMode>(below(2)),
        .levelFilter = static_cast<FilterMode>(below(2)),
        .borderColor = {real(0, 1), real(0, 1), real(0, 1), real(0, 1)},
        .levelBias = real(-0.5, 0.5),
        .minLevel = real(-1, 1),
        .maxLevel = real(1, 4),
        .levelCount = 1 + below(4)};
    std::ranges::generate(texture.addressModes, [&] { return static_cast<AddressMode>(below(4)); });
    const uint32_t slices = (geometry.layered ? 1 + below(3) : 1) * (geometry.cubemap ? 6 : 1);
    for (TextureLevel& level : std::span(texture.levels).first(texture.levelCount)) {
      level.width = 1 + below(7);
      level.height = geometry.dimensions > 1 ? 1 + below(7) : 1;
      level.depth = geometry.dimensions == 3 && !geometry.cubemap ? 1 + below(7) : slices;
      level.rowPitch = uint64_t{16} * (level.width + below(2));
      level.slicePitch = level.rowPitch * level.height;
      level.address = uint64_t{16} * below(2048);
    }
    return texture;
  }

  float randomCoordinate() {
    constexpr std::array kOdd{0.0F,    -0.0F, 1e-30F, -1e-30F,  3e9F,      -7e11F,
                              0x1p40F, 5e13F, 1e30F,  INFINITY, -INFINITY, NAN};
    switch (below(8)) {
      case 0:
        return kOdd[below(kOdd.size())];
      case 1:
        return static_cast<float>(below(64)) / 8 - 2;
      case 2:
        return real(-9, 9);
      default:
        return real(-0.25, 1.25);
    }
  }

  Operands randomOperands(uint32_t texture) {
    Operands made{.texture = texture, .level = real(-1, 5), .layer = below(4)};
    std::ranges::generate(made.point, [&] { return randomCoordinate(); });
    std::ranges::generate(made.gradients, [&] { return below(8) == 0 ? 0 : real(-1, 1); });
    std::ranges::generate(made.indices, [&] { return static_cast<int32_t>(below(9)) - 1; });
    return made;
  }

  std::mt19937 random_{1};
  std::vector<uint32_t> texels_ = std::vector<uint32_t>(kTexelWords);
  std::vector<TextureDescriptor> textures_;
};

/// In each, T stands for the four results.
constexpr std::array kFetchForms = std::to_array<Form>({
    {{1}, "tex.1d.v4.s32.s32 T, [%texture, {%i0}];"},
    {{1}, "tex.1d.v4.f32.f32 T, [%texture, {%x0}];"},
    {{2}, "tex.2d.v4.f32.f32 T, [%texture, {%x0, %x1}];"},
    {{2}, "tex.2d.v4.f32.f32 T, [%texture, {%x0, %x1}], {-3, 7}, %g0;"},
    {{3}, "tex.3d.v4.f32.f32 T, [%texture, {%x0, %x1, %x2, %x2}];"},
    {{3}, "tex.level.3d.v4.u32.s32 T, [%texture, {%i0, %i1, %i2, %i2}], %layer;"},
    {{1, true}, "tex.level.a1d.v4.f32.f32 T, [%texture, {%layer, %x0}], %lod;"},
    {{2, true},
     "tex.grad.a2d.v4.f32.f32 T, [%texture, {%layer, %x0, %x1, %x1}], {%g0, %g1}, {%g2, %g3};"},
    {{3, true, true}, "tex.acube.v4.f32.f32 T, [%texture, {%layer, %x0, %x1, %x2}];"},
    {{3, false, true},
     "tex.grad.cube.v4.f32.f32 T, [%texture, {%x0, %x1, %x2, %x2}], {%g0, %g1, %g2, %g2}, "
     "{%g3, %g4, %g5, %g5};"},
    {{2}, "tld4.g.2d.v4.f32.f32 T, [%texture, {%x0, %x1}], {1, -1};"},
    {{3, false, true}, "tld4.r.cube.v4.f32.f32 T, [%texture, {%x0, %x1, %x2, %x2}], %g0;"},
});

TEST(Texture, EachFormOfFetchGivesWhatTheCpuGives) {
  for (const auto& [geometry, form] : kFetchForms) {
    std::string code = form;
    code.replace(code.find('T'), 1, "{%t0, %t1, %t2, %t3}");
    Scene(geometry).expectSameResults(code);
  }
}

TEST(Texture, QueriesGiveWhatTheCpuGives) {
  for (const TextureAccess& geometry : {TextureAccess{1}, {3}, {2, true}, {3, true, true}}) {
    Scene(geometry).expectSameResults(R"(
      txq.level.width.b32 %t0, [%texture], %i0; txq.height.b32 %low, [%texture];
      mad.lo.u32 %t0, %t0, 256, %low; txq.level.depth.b32 %low, [%texture], %i1;
      mad.lo.u32 %t0, %t0, 256, %low; txq.array_size.b32 %t1, [%texture];
      txq.num_mipmap_levels.b32 %low, [%texture]; mad.lo.u32 %t1, %t1, 256, %low;
      txq.num_samples.b32 %low, [%texture]; mad.lo.u32 %t1, %t1, 256, %low;
      txq.normalized_coords.b32 %t2, [%texture]; txq.filter_mode.b32 %low, [%texture];
      mad.lo.u32 %t2, %t2, 256, %low; suq.memory_layout.b32 %low, [%texture];
      mad.lo.u32 %t2, %t2, 256, %low; txq.addr_mode_0.b32 %t3, [%texture];
      txq.addr_mode_1.b32 %low, [%texture]; mad.lo.u32 %t3, %t3, 256, %low;
      txq.addr_mode_2.b32 %low, [%texture]; mad.lo.u32 %t3, %t3, 256, %low;)");
  }
}

TEST(Surface, LoadsAreClampedOrGiveZero) {
  Scene({3}).expectSameResults(R"(
    mul.lo.s32 %low, %i0, 3; suld.b.3d.b8.clamp {%t0}, [%texture, {%low, %i1, %i2, %i2}];
    mul.lo.s32 %low, %i0, 2; suld.b.2d.b16.zero {%t1}, [%texture, {%low, %i1}];
    mul.lo.s32 %low, %i0, 8; suld.b.3d.v2.b32.zero {%t2, %t3}, [%texture, {%low, %i1, %i2, %i2}];)");
}

/// All threads write the same, so that their order does not matter.
TEST(Surface, StoresOutsideAreDropped) {
  Scene({2, true}).expectSameResults(R"(
    mul.lo.s32 %low, %i0, 4; sust.b.a2d.b32.zero [%texture, {%layer, %low, %i1, %i1}], {0x7000};
    sured.b.max.1d.s32.zero [%texture, {-4}], 0x7fffffff;
    suld.b.a2d.b32.zero {%t0}, [%texture, {%layer, %low, %i1, %i1}];)");
}

TEST(Surface, AnAccessOutsideFailsItsKernel) {
  EXPECT_THAT([] { Scene({1}).onGpu("suld.b.1d.b8.trap {%t0}, [%texture, {%i0}];"); },
              ThrowsMessage<Error>(HasSubstr("outside a surface")));
}

}  // namespace
}  // namespace anywarp::test
