// The oracle goes element by element, and takes its swizzles from the ISA's tables.
#include <bit>
#include <cmath>
#include <cstring>
#include <optional>
#include <random>

#include "instructions/checked_module.h"
#include "instructions/real.h"

namespace anywarp::test {
namespace {

using Bytes = std::vector<uint8_t>;
using Point = std::array<int, 5>;

constexpr uint32_t kTileBytes = 16384;

struct Tensor {
  CUtensorMapDataType type = CU_TENSOR_MAP_DATA_TYPE_UINT32;
  uint32_t elementBytes = 4;
  uint32_t rank = 2;
  std::array<cuuint64_t, 5> sizes{8, 8, 1, 1, 1};
  std::array<cuuint64_t, 5> strides{32, 256};
  std::array<cuuint32_t, 5> box{8, 2, 1, 1, 1};
  std::array<cuuint32_t, 5> steps{1, 1, 1, 1, 1};
  CUtensorMapSwizzle swizzle = CU_TENSOR_MAP_SWIZZLE_NONE;
  CUtensorMapFloatOOBfill fill = CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE;
  CUtensorMapInterleave interleave = CU_TENSOR_MAP_INTERLEAVE_NONE;

  size_t bytes() const { return strides[rank - 1]; }

  std::optional<size_t> offsetOf(const Point& point) const {
    size_t offset = 0;
    for (uint32_t axis = 0; axis < rank; ++axis) {
      if (point[axis] < 0 || std::cmp_greater_equal(point[axis], sizes[axis])) {
        return std::nullopt;
      }
      offset += point[axis] * (axis == 0 ? elementBytes : strides[axis - 1]);
    }
    return offset;
  }

  CUresult encode(CUtensorMap* map, CUdeviceptr address) const {
    return cuTensorMapEncodeTiled(map, type, rank, reinterpret_cast<void*>(address), sizes.data(),
                                  strides.data(), box.data(), steps.data(), interleave, swizzle,
                                  CU_TENSOR_MAP_L2_PROMOTION_L2_128B, fill);
  }

  /// The box has the channels and the pixels.
  CUresult encodeIm2col(CUtensorMap* map, CUdeviceptr address, const Point& lower,
                        const Point& upper) const {
    return cuTensorMapEncodeIm2col(map, type, rank, reinterpret_cast<void*>(address), sizes.data(),
                                   strides.data(), lower.data(), upper.data(), box[0], box[1],
                                   steps.data(), interleave, swizzle,
                                   CU_TENSOR_MAP_L2_PROMOTION_NONE, fill);
  }

  CUtensorMap mapAt(const Buffer<uint8_t>& memory) const {
    CUtensorMap map;
    harness::check(encode(&map, memory.address()));
    return map;
  }

  /// The elements of a box, in their order in shared memory.
  std::vector<Point> tileAt(const Point& start) const {
    std::vector<Point> points{start};
    for (uint32_t axis = 0; axis < rank; ++axis) {
      const std::vector<Point> inner = std::exchange(points, {});
      for (uint32_t along = 0; along < box[axis]; along += axis == 0 ? 1 : steps[axis]) {
        for (Point point : inner) {
          point[axis] += static_cast<int>(along);
          points.push_back(point);
        }
      }
    }
    return points;
  }

  /// Where the byte that would be at `offset` goes, counting from a multiple of 1,024.
  size_t swizzled(size_t offset) const {
    static const std::array<std::vector<std::string_view>, 7> kLines{{
        {"01234567"},
        {"01234567", "10325476"},
        {"01234567", "10325476", "23016745", "32107654"},
        {"01234567", "10325476", "23016745", "32107654", "45670123", "54761032", "67452301",
         "76543210"},
        {"01234567", "23016745", "45670123", "67452301"},
        {},
        {"01234567", "45670123"},
    }};
    const std::string_view line = kLines[swizzle][offset / 128 % kLines[swizzle].size()];
    return offset / 128 * 128 + line.find(static_cast<char>('0' + offset / 16 % 8)) * 16 +
           offset % 16;
  }

  /// Pairs each byte of shared memory that a copy touches with the tensor's, if that has one.
  void forEachByte(const std::vector<Point>& points, size_t start, auto visit) const {
    for (size_t i = 0; i < points.size() * elementBytes; ++i) {
      const std::optional<size_t> offset = offsetOf(points[i / elementBytes]);
      visit(swizzled(start + i), offset ? std::optional(*offset + i % elementBytes) : std::nullopt);
    }
  }
};

/// A kernel's parameter.
struct Request {
  Point start{};
  uint32_t tileOffset = 0;
  uint32_t bytes = 0;  // that the barrier expects
  std::array<uint16_t, 4> offsets{};
};

/// One thread fills a tile from `mirror`, does `copy`, and writes the tile back. `copy` has `map`,
/// `box`, `full`, the coordinates c0 to c4 and the offsets o0 to o2.
class TensorKernel {
 public:
  explicit TensorKernel(std::string_view copy, std::string_view target = "sm_90")
      : module_(formatted(R"(
    .global .align 128 .b8 published[128];
    .visible .entry k(.param .align 128 .b8 given[128], .param .align 4 .b8 request[36], .param .u64 p) {{
      .shared .align 1024 .b8 tile[{0}]; .shared .b64 full;
      .reg .b32 c<5>, box, bytes; .reg .b16 o<3>; .reg .b64 map, mirror; .reg .pred done;
      mov.u64 map, given; cvta.param.u64 map, map; prefetch.tensormap [map]; ld.param.u64 mirror, [p];
      ld.param.b32 c0, [request]; ld.param.b32 c1, [request+4]; ld.param.b32 c2, [request+8];
      ld.param.b32 c3, [request+12]; ld.param.b32 c4, [request+16];
      ld.param.b32 bytes, [request+20]; mov.u32 box, tile; add.u32 box, box, bytes;
      ld.param.b32 bytes, [request+24];
      ld.param.b16 o0, [request+28]; ld.param.b16 o1, [request+30]; ld.param.b16 o2, [request+32];
      mbarrier.init.shared.b64 [full], 1; mbarrier.arrive.expect_tx.shared.b64 _, [full], {0};
      cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [mirror], {0}, [full];
    filled:
      mbarrier.try_wait.parity.shared.b64 done, [full], 0; @!done bra filled;
      mbarrier.arrive.expect_tx.shared.b64 _, [full], bytes;
      {1}
      mbarrier.try_wait.parity.shared.b64 done, [full], 1; @!done trap;
      cp.async.bulk.global.shared::cta.bulk_group [mirror], [tile], {0};
      cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;
    }})",
                          kTileBytes, copy),
                target) {}

  /// Gives the tile after the copy.
  Bytes run(const CUtensorMap& map, const Request& request, const Bytes& tile) const {
    const Buffer<uint8_t> mirror(tile);
    module_.run("k", {1}, {1}, map, request, mirror);
    return mirror.read();
  }

 private:
  CheckedModule module_;
};

std::string listOfRegisters(char letter, uint32_t count) {
  std::string list;
  for (uint32_t i = 0; i < count; ++i) {
    list += formatted("{}{}{}", i == 0 ? "" : ", ", letter, i);
  }
  return "{" + list + "}";
}

std::string tensorLoad(uint32_t rank, bool isIm2col = false) {
  const std::string tensor = formatted("[map, {}]", listOfRegisters('c', rank));
  const std::string offsets = isIm2col ? ", " + listOfRegisters('o', rank - 2) : "";
  return formatted(R"(cp.async.bulk.prefetch.tensor.{0}d.L2.global{1} {2}{3};
    cp.async.bulk.tensor.{0}d.shared::cluster.global{1}.mbarrier::complete_tx::bytes [box], {2}, [full]{3};)",
                   rank, isIm2col ? ".im2col" : ".tile", tensor, offsets);
}

std::string tensorStore(uint32_t rank, std::string_view mode = "tile") {
  return formatted("cp.async.bulk.tensor.{}d.global.shared::cta.{}.bulk_group [map, {}], [box];",
                   rank, mode, listOfRegisters('c', rank));
}

class TensorCopy : public testing::Test {
 public:
  int between(int least, int greatest) {
    return std::uniform_int_distribution(least, greatest)(random_);
  }

  Bytes randomBytes(size_t count) {
    Bytes bytes(count);
    std::ranges::generate(bytes, std::ref(random_));
    return bytes;
  }

  Tensor randomTensor(uint32_t rank) {
    constexpr std::array kTypes{CU_TENSOR_MAP_DATA_TYPE_UINT8, CU_TENSOR_MAP_DATA_TYPE_BFLOAT16,
                                CU_TENSOR_MAP_DATA_TYPE_FLOAT32, CU_TENSOR_MAP_DATA_TYPE_FLOAT64};
    const int type = between(0, 3);
    const int swizzle = std::array{0, 0, 1, 2, 3, 4, 6}[between(0, 6)];
    Tensor tensor{kTypes[type], 1U << type, rank};
    tensor.swizzle = static_cast<CUtensorMapSwizzle>(swizzle);
    const int rowBytes = swizzle == 0 ? 16 * between(1, 8) : 16 << std::min(swizzle, 3);
    cuuint64_t stride = tensor.elementBytes;
    for (uint32_t axis = 0; axis < rank; ++axis) {
      const int most = rank == 2 ? 20 : 3;
      tensor.sizes[axis] = between(1, axis == 0 ? 2 * rowBytes >> type : most + 2);
      tensor.box[axis] = axis == 0 ? rowBytes >> type : between(1, most);
      tensor.steps[axis] = between(0, 1) == 0 ? 1 : between(1, 3);
      stride = (stride * tensor.sizes[axis] + 15) / 16 * 16 + 16 * between(0, 1);
      tensor.strides[axis] = stride;
    }
    return tensor;
  }

  void checkLoad(const TensorKernel& kernel, const Tensor& tensor, const std::vector<Point>& points,
                 Request request, auto encode) {
    const Bytes data = randomBytes(tensor.bytes());
    const Buffer<uint8_t> memory(data);
    const Bytes tile = randomBytes(kTileBytes);
    request.tileOffset = 128 * between(0, 9);
    request.bytes = points.size() * tensor.elementBytes;
    Bytes expected = tile;
    tensor.forEachByte(points, request.tileOffset,
                       [&](size_t shared, std::optional<size_t> global) {
                         expected.at(shared) = global ? data[*global] : 0;
                       });
    ASSERT_TRUE(kernel.run(encode(memory), request, tile) == expected);
  }

  void checkStore(const TensorKernel& kernel, const Tensor& tensor,
                  const std::vector<Point>& points, Request request, auto encode) {
    Bytes expected = randomBytes(tensor.bytes());
    const Buffer<uint8_t> memory(expected);
    const Bytes tile = randomBytes(kTileBytes);
    request.tileOffset = 128 * between(0, 9);
    tensor.forEachByte(points, request.tileOffset,
                       [&](size_t shared, std::optional<size_t> global) {
                         if (global) {
                           expected[*global] = tile.at(shared);
                         }
                       });
    ASSERT_TRUE(kernel.run(encode(memory), request, tile) == tile);
    ASSERT_TRUE(memory.read() == expected);
  }

 private:
  std::mt19937 random_{15};
};

auto tiledMapOf(const Tensor& tensor) {
  return [&](const Buffer<uint8_t>& memory) { return tensor.mapAt(memory); };
}

TEST_F(TensorCopy, TilesOfEveryRank) {
  for (uint32_t rank = 1; rank <= 5; ++rank) {
    const TensorKernel load(tensorLoad(rank));
    const TensorKernel store(tensorStore(rank));
    for (int round = 0; round < 50 && !HasFailure(); ++round) {
      SCOPED_TRACE(formatted("rank {}, round {}", rank, round));
      const Tensor tensor = randomTensor(rank);
      const int unit = 16 / static_cast<int>(tensor.elementBytes);
      Point start{};
      for (uint32_t axis = 0; axis < rank; ++axis) {
        const int last = static_cast<int>(tensor.sizes[axis]) - 1;
        start[axis] = axis == 0 ? between(-2, last / unit + 1) * unit : between(-1, last);
      }
      checkLoad(load, tensor, tensor.tileAt(start), {start}, tiledMapOf(tensor));
      std::ranges::transform(start, start.begin(), [](int x) { return std::max(x, 0); });
      checkStore(store, tensor, tensor.tileAt(start), {start}, tiledMapOf(tensor));
    }
  }
}

/// Every place of the filter's base, in order, for more images than there are.
std::vector<Point> filterPlaces(const Tensor& tensor, const Point& lower, const Point& upper) {
  std::vector<Point> places{{}};
  for (uint32_t axis = 1; axis < tensor.rank; ++axis) {
    const bool isBatch = axis + 1 == tensor.rank;
    const int end = static_cast<int>(tensor.sizes[axis]) + (isBatch ? 64 : upper[axis - 1]);
    const int step = isBatch ? 1 : static_cast<int>(tensor.steps[axis]);
    const std::vector<Point> inner = std::exchange(places, {});
    for (int along = isBatch ? 0 : lower[axis - 1]; along < end; along += step) {
      for (Point place : inner) {
        place[axis] = along;
        places.push_back(place);
      }
    }
  }
  return places;
}

TEST_F(TensorCopy, Im2colUnrollsAConvolution) {
  for (uint32_t rank = 3; rank <= 5; ++rank) {
    const TensorKernel load(tensorLoad(rank, true));
    const TensorKernel store(tensorStore(rank, "im2col_no_offs"));
    for (int round = 0; round < 50 && !HasFailure(); ++round) {
      SCOPED_TRACE(formatted("rank {}, round {}", rank, round));
      const bool stores = round % 4 == 0;
      Tensor tensor = randomTensor(rank);
      tensor.box[1] = between(1, 40);
      tensor.steps[rank - 1] = 1;
      Point lower{};
      Point upper{};
      Request request;
      for (uint32_t axis = 0; axis + 2 < rank && !stores; ++axis) {
        lower[axis] = between(-2, 0);
        upper[axis] = between(lower[axis], 1);
        request.offsets[axis] = between(0, 2);
      }
      const std::vector<Point> places = filterPlaces(tensor, lower, upper);
      const int first = between(0, static_cast<int>(places.size()) / 20);
      request.start = places[first];
      request.start[0] = between(0, 1) * 16 / static_cast<int>(tensor.elementBytes);
      std::vector<Point> points;
      for (uint32_t i = 0; i < tensor.box[0] * tensor.box[1]; ++i) {
        Point point = places.at(first + i / tensor.box[0]);
        point[0] = request.start[0] + static_cast<int>(i % tensor.box[0]);
        for (uint32_t axis = 1; axis < 4; ++axis) {
          point[axis] += request.offsets[axis - 1];
        }
        points.push_back(point);
      }
      const auto encode = [&](const Buffer<uint8_t>& memory) {
        CUtensorMap map;
        harness::check(tensor.encodeIm2col(&map, memory.address(), lower, upper));
        return map;
      };
      if (stores) {
        checkStore(store, tensor, points, request, encode);
      } else {
        checkLoad(load, tensor, points, request, encode);
      }
    }
  }
}

TEST_F(TensorCopy, GathersAndScattersFourRows) {
  Tensor tensor;
  tensor.box[1] = 1;
  const Point request{4, 6, 0, 8, 3};
  std::vector<Point> points;
  for (const int row : std::span(request).subspan(1)) {
    std::ranges::copy(tensor.tileAt({4, row}), std::back_inserter(points));
  }
  checkLoad(
      TensorKernel(
          R"(cp.async.bulk.tensor.2d.shared::cta.global.tile::gather4.mbarrier::complete_tx::bytes
                            [box], [map, {c0, c1, c2, c3, c4}], [full];)",
          "sm_100"),
      tensor, points, {request}, tiledMapOf(tensor));
  checkStore(TensorKernel(R"(cp.async.bulk.tensor.2d.global.shared::cta.tile::scatter4.bulk_group
                             [map, {c0, c1, c2, c3, c4}], [box];)",
                          "sm_100a"),
             tensor, points, {request}, tiledMapOf(tensor));
}

TEST_F(TensorCopy, AKernelCanMakeItsOwnMap) {
  // It has the address from the 64 bits that it is given for a map.
  const Tensor tensor{CU_TENSOR_MAP_DATA_TYPE_FLOAT16, 2, 2, {40, 9}, {96, 9 * 96}, {32, 6}, {1, 2},
                      CU_TENSOR_MAP_SWIZZLE_64B};
  std::string text = R"(
    .shared .align 128 .b8 draft[128]; .reg .b64 address; ld.u64 address, [map];
    .reg .b64 cleared; cvta.shared.u64 cleared, draft; st.bulk [cleared], 128, 0;
    tensormap.replace.tile.global_address.shared::cta.b1024.b64 [draft], address;
    tensormap.replace.tile.global_stride.shared::cta.b1024.b64 [draft], 0, 96;)";
  for (const auto& [field, values] :
       std::initializer_list<std::pair<const char*, const char*>>{{"rank", "1"},
                                                                  {"box_dim", "0, 32"},
                                                                  {"box_dim", "1, 6"},
                                                                  {"global_dim", "0, 40"},
                                                                  {"global_dim", "1, 9"},
                                                                  {"element_stride", "0, 1"},
                                                                  {"element_stride", "1, 2"},
                                                                  {"elemtype", "6"},
                                                                  {"interleave_layout", "0"},
                                                                  {"swizzle_mode", "2"},
                                                                  {"swizzle_atomicity", "0"},
                                                                  {"fill_mode", "0"}}) {
    text +=
        formatted("tensormap.replace.tile.{}.shared::cta.b1024.b32 [draft], {};", field, values);
  }
  text += R"(
    tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned
        [published], [draft], 128;
    cvta.global.u64 map, published; fence.proxy.tensormap::generic.acquire.gpu [map], 128;)";
  checkLoad(TensorKernel(text + tensorLoad(2), "sm_100a"), tensor, tensor.tileAt({16, 5}),
            {{16, 5}},
            [](const Buffer<uint8_t>& memory) { return CUtensorMap{{memory.address()}}; });
}

TEST_F(TensorCopy, AMapKeepsItsShapeAtANewAddress) {
  const Tensor tensor;
  checkLoad(
      TensorKernel(tensorLoad(2)), tensor, tensor.tileAt({4, 7}), {{4, 7}},
      [&](const Buffer<uint8_t>& memory) {
        CUtensorMap map;
        harness::check(tensor.encode(&map, 0));
        EXPECT_EQ(cuTensorMapReplaceAddress(&map, reinterpret_cast<void*>(8)),
                  CUDA_ERROR_INVALID_VALUE);
        harness::check(cuTensorMapReplaceAddress(&map, reinterpret_cast<void*>(memory.address())));
        map.opaque[1] &= ~(uint64_t{1} << 21);  // as CUTLASS does
        return map;
      });
}

template <typename T>
Bytes bytesOfAll(const std::vector<T>& values, size_t count) {
  Bytes bytes(count);
  std::memcpy(bytes.data(), values.data(), values.size() * sizeof(T));
  return bytes;
}

TEST_F(TensorCopy, FillsWithNanThatFmaCanDrop) {
  const TensorKernel load(tensorLoad(1));
  for (const auto& [type, format] : {std::pair(CU_TENSOR_MAP_DATA_TYPE_FLOAT16, kF16),
                                     {CU_TENSOR_MAP_DATA_TYPE_BFLOAT16, kBf16},
                                     {CU_TENSOR_MAP_DATA_TYPE_FLOAT32, kF32},
                                     {CU_TENSOR_MAP_DATA_TYPE_FLOAT64, kF64}}) {
    const uint32_t size = format.width() / 8;
    Tensor tensor{type, size, 1, {1}};
    tensor.fill = CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA;
    const Buffer<uint8_t> memory(bytesOfAll(std::vector{format.encode(3)}, 16));
    const Bytes tile = load.run(tensor.mapAt(memory), {.bytes = 8 * size}, Bytes(kTileBytes));
    for (uint32_t i = 0; i < 8; ++i) {
      uint64_t bits = 0;
      std::memcpy(&bits, &tile[i * size], size);
      EXPECT_TRUE(i == 0 ? format.decode(bits) == 3 : std::isnan(format.decode(bits)))
          << format.name;
    }
    if (size == 2) {
      uint32_t pair = 0;
      std::memcpy(&pair, tile.data(), sizeof pair);
      const CheckedModule square(
          kernelAround(formatted(
              "ld.b32 r0, [in]; fma.rn.oob.{}x2 r0, r0, r0, r0; st.b32 [own], r0;", format.name)),
          "sm_90");
      EXPECT_EQ(runBlock(square, {1}, 1, {pair})[0], format.encode(12));
    }
  }
}

TEST_F(TensorCopy, RoundsFloatsThatAreLoadedAsTf32) {
  const std::vector<float> values{1 + 0x1p-11F, 1 + 0x3p-11F, -0.1F, 0x1p-130F};
  const Buffer<uint8_t> memory(bytesOfAll(values, 16));
  const Tensor tensor{CU_TENSOR_MAP_DATA_TYPE_TFLOAT32, 4, 1, {4}, {}, {4}};
  std::vector<float> expected(values.size());
  std::ranges::transform(values, expected.begin(), [](float x) { return kTf32.round(x); });
  EXPECT_TRUE(
      TensorKernel(tensorLoad(1)).run(tensor.mapAt(memory), {.bytes = 16}, Bytes(kTileBytes)) ==
      bytesOfAll(expected, kTileBytes));
}

TEST_F(TensorCopy, ReducesInTheTypeOfItsMap) {
  const auto reduced = [](const char* operation, CUtensorMapDataType type, uint32_t old,
                          uint32_t operand) {
    // Only the box's first element is inside.
    const Buffer<uint32_t> memory(std::vector<uint32_t>(8, old));
    CUtensorMap map;
    harness::check(Tensor{type, 4, 2, {1, 2}, {16}}.encode(&map, memory.address()));
    TensorKernel(formatted("cp.reduce.async.bulk.tensor.2d.global.shared::cta.{}.bulk_group [map, "
                           "{{c0, c1}}], [box];",
                           operation))
        .run(map, {{0, 1}}, bytesOfAll(std::vector<uint32_t>(16, operand), kTileBytes));
    const std::vector<uint32_t> all = memory.read();
    EXPECT_EQ(std::ranges::count(all, old), all[4] == old ? 8 : 7);
    return all[4];
  };
  EXPECT_EQ(reduced("min", CU_TENSOR_MAP_DATA_TYPE_INT32, 1, -2), -2U);
  EXPECT_EQ(reduced("min", CU_TENSOR_MAP_DATA_TYPE_UINT32, 1, -2), 1);
  EXPECT_EQ(reduced("add", CU_TENSOR_MAP_DATA_TYPE_FLOAT32, std::bit_cast<uint32_t>(1.5F),
                    std::bit_cast<uint32_t>(2.0F)),
            std::bit_cast<uint32_t>(3.5F));
  EXPECT_EQ(reduced("add", CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 1, 2), 3);
  EXPECT_EQ(reduced("add", CU_TENSOR_MAP_DATA_TYPE_FLOAT32_FTZ, 1, 2), 0);
}

TEST_F(TensorCopy, WhatCannotBeDoneIsNamed) {
  const auto load = [](std::optional<Tensor> tensor, uint32_t rank) {
    return [=] {
      const Buffer<uint8_t> memory(4096);
      TensorKernel(tensorLoad(rank))
          .run(tensor ? tensor->mapAt(memory) : CUtensorMap{}, {}, Bytes(kTileBytes));
    };
  };
  expectFault(load(std::nullopt, 1), CUDA_ERROR_ILLEGAL_INSTRUCTION, "no tensor map");
  expectFault(load(Tensor{}, 1), CUDA_ERROR_ILLEGAL_INSTRUCTION,
              "a 1-dimensional tiled copy uses a 2-dimensional tiled tensor map");
  expectFault(load(Tensor{.swizzle = CU_TENSOR_MAP_SWIZZLE_64B}, 2), CUDA_ERROR_NOT_SUPPORTED,
              "rows have 32 bytes and its swizzle 64");
  expectFault(load(Tensor{.rank = 3, .interleave = CU_TENSOR_MAP_INTERLEAVE_16B}, 3),
              CUDA_ERROR_NOT_SUPPORTED, "interleaved");
}

TEST(TensorMap, EncodingKeepsTheHeadersRules) {
  harness::useDevice();
  testing::internal::CaptureStderr();
  CUtensorMap map;
  const std::vector<Tensor> bad{
      {.rank = 0},
      {.rank = 6},
      {.sizes = {0, 8}},
      {.sizes = {8, (uint64_t{1} << 32) + 1}},
      {.strides = {40}},
      {.strides = {uint64_t{1} << 40}},
      {.box = {8, 0}},
      {.box = {8, 257}},
      {.box = {6, 2}},
      {.steps = {0, 1}},
      {.steps = {1, 9}},
      {.box = {12, 2}, .swizzle = CU_TENSOR_MAP_SWIZZLE_32B},
      {.swizzle = static_cast<CUtensorMapSwizzle>(7)},
      {.fill = CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA},
      {.interleave = CU_TENSOR_MAP_INTERLEAVE_16B},
      {.rank = 3, .interleave = CU_TENSOR_MAP_INTERLEAVE_32B},
  };
  for (const Tensor& tensor : bad) {
    EXPECT_EQ(tensor.encode(&map, 32), CUDA_ERROR_INVALID_VALUE) << &tensor - bad.data();
  }
  const Tensor largest{.sizes = {uint64_t{1} << 32, uint64_t{1} << 32},
                       .strides = {(uint64_t{1} << 40) - 16},
                       .box = {256, 256},
                       .steps = {8, 8}};
  EXPECT_EQ(largest.encode(&map, 16), CUDA_SUCCESS);
  EXPECT_EQ(largest.encode(&map, 8), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(largest.encode(nullptr, 16), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(Tensor{CU_TENSOR_MAP_DATA_TYPE_16U4_ALIGN8B}.encode(&map, 16),
            CUDA_ERROR_NOT_SUPPORTED);

  EXPECT_EQ(Tensor{}.encodeIm2col(&map, 16, {}, {}), CUDA_ERROR_INVALID_VALUE);
  for (const auto& [rank, limit] : {std::pair(3U, 32768), {4, 128}, {5, 16}}) {
    const Tensor image{.rank = rank};
    EXPECT_EQ(image.encodeIm2col(&map, 16, {-limit}, {limit - 1}), CUDA_SUCCESS);
    EXPECT_EQ(image.encodeIm2col(&map, 16, {-limit - 1}, {}), CUDA_ERROR_INVALID_VALUE);
    EXPECT_EQ(image.encodeIm2col(&map, 16, {}, {limit}), CUDA_ERROR_INVALID_VALUE);
    EXPECT_EQ(image.encodeIm2col(&map, 16, {4}, {-4}), CUDA_ERROR_INVALID_VALUE);
  }
  EXPECT_EQ((Tensor{.rank = 3, .box = {8, 1025}}.encodeIm2col(&map, 16, {}, {})),
            CUDA_ERROR_INVALID_VALUE);
  EXPECT_THAT(testing::internal::GetCapturedStderr(), testing::HasSubstr("a multiple of 16 bytes"));
}

}  // namespace
}  // namespace anywarp::test
