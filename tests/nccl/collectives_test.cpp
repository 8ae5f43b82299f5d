#include <numeric>
#include <random>

#include "ranks.h"

namespace anywarp {
namespace {

using testing::Each;
using testing::ElementsAre;
using Ints = std::vector<int>;

class Collectives : public testing::Test {
 protected:
  static void SetUpTestSuite() { ranks = std::make_unique<Ranks>(3); }
  static void TearDownTestSuite() { ranks = nullptr; }

  template <typename T>
  static auto allReduce(const std::vector<std::vector<T>>& inputs, ncclDataType_t type,
                        ncclRedOp_t reduction) {
    const size_t count = inputs[0].size();
    return ranks->exchange(inputs, count, [&](T* in, T* out, ncclComm_t rank, cudaStream_t stream) {
      return ncclAllReduce(in, out, count, type, reduction, rank, stream);
    });
  }

  /// NVIDIA's own classes convert the narrow floats, whose bits are compared.
  template <typename T, typename Bits = T>
  static void expectEveryOperator(ncclDataType_t type) {
    const auto of = [](std::initializer_list<float> values) {
      std::vector<Bits> bits;
      for (const float value : values) {
        bits.push_back(std::bit_cast<Bits>(static_cast<T>(value)));
      }
      return bits;
    };
    const std::vector inputs{of({1, 7, 0}), of({2, 3, 5}), of({6, 2, 4})};
    SCOPED_TRACE(type);
    EXPECT_THAT(allReduce(inputs, type, ncclSum), Each(of({9, 12, 9})));
    EXPECT_THAT(allReduce(inputs, type, ncclProd), Each(of({12, 42, 0})));
    EXPECT_THAT(allReduce(inputs, type, ncclMax), Each(of({6, 7, 5})));
    EXPECT_THAT(allReduce(inputs, type, ncclMin), Each(of({1, 2, 0})));
    EXPECT_THAT(allReduce(inputs, type, ncclAvg), Each(of({3, 4, 3})));
  }

  /// Every finite value, plus a few that make it round.
  template <typename T, typename Bits>
  static void expectOneRounding(ncclDataType_t type) {
    const auto valueOf = [](Bits bits) { return static_cast<float>(std::bit_cast<T>(bits)); };
    std::mt19937 random(1);
    std::vector<std::vector<Bits>> inputs(3);
    std::vector<Bits> expected;
    for (uint32_t index = 0; index < 1 << 16; ++index) {
      const auto first = static_cast<Bits>(index);
      const auto second = static_cast<Bits>(random());
      if (const float sum = valueOf(first) + valueOf(second); std::isfinite(sum) && sum != 0) {
        inputs[0].push_back(first);
        inputs[1].push_back(second);
        inputs[2].push_back(0);
        expected.push_back(std::bit_cast<Bits>(static_cast<T>(sum)));
      }
    }
    EXPECT_TRUE(allReduce(inputs, type, ncclSum)[2] == expected) << type;
  }

  static inline std::unique_ptr<Ranks> ranks;
  const std::vector<Ints> triples{{1, 2, 3}, {10, 20, 30}, {100, 200, 300}};
};

TEST_F(Collectives, AllReduceTakesEveryTypeAndOperator) {
  expectEveryOperator<int8_t>(ncclInt8);
  expectEveryOperator<uint8_t>(ncclUint8);
  expectEveryOperator<int32_t>(ncclInt32);
  expectEveryOperator<uint32_t>(ncclUint32);
  expectEveryOperator<int64_t>(ncclInt64);
  expectEveryOperator<uint64_t>(ncclUint64);
  expectEveryOperator<float>(ncclFloat32);
  expectEveryOperator<double>(ncclFloat64);
  expectEveryOperator<__half, uint16_t>(ncclFloat16);
  expectEveryOperator<__nv_bfloat16, uint16_t>(ncclBfloat16);
  expectEveryOperator<__nv_fp8_e4m3, uint8_t>(ncclFloat8e4m3);
  expectEveryOperator<__nv_fp8_e5m2, uint8_t>(ncclFloat8e5m2);
}

TEST_F(Collectives, SignsCount) {
  EXPECT_THAT(allReduce<int8_t>({{-7}, {-3}, {2}}, ncclInt8, ncclAvg), Each(ElementsAre(-2)));
  EXPECT_THAT(allReduce<int64_t>({{-7}, {-3}, {2}}, ncclInt64, ncclMax), Each(ElementsAre(2)));
  EXPECT_THAT(allReduce<uint32_t>({{~0U}, {3}, {2}}, ncclUint32, ncclMin), Each(ElementsAre(2)));
}

TEST_F(Collectives, NarrowFloatsAreRoundedOnce) {
  expectOneRounding<__half, uint16_t>(ncclFloat16);
  expectOneRounding<__nv_bfloat16, uint16_t>(ncclBfloat16);
  expectOneRounding<__nv_fp8_e4m3, uint8_t>(ncclFloat8e4m3);
  expectOneRounding<__nv_fp8_e5m2, uint8_t>(ncclFloat8e5m2);
}

TEST_F(Collectives, AllRanksGetTheSameBits) {
  const Ranks five(5);
  std::mt19937 random(1);
  for (const size_t count : {1, 2, 100, 5003, 300007}) {
    std::vector inputs(5, std::vector<float>(count));
    std::vector<double> sums(count);
    for (size_t index = 0; index < 5 * count; ++index) {
      sums[index / 5] += inputs[index % 5][index / 5] = std::normal_distribution<float>()(random);
    }
    const auto outputs = five.exchange(inputs, count, [&](auto in, auto out, auto... rest) {
      return ncclAllReduce(in, out, count, ncclFloat, ncclSum, rest...);
    });
    EXPECT_EQ(std::ranges::count(outputs, outputs[0]), 5) << count;
    EXPECT_TRUE(std::ranges::equal(outputs[0], sums,
                                   [](double a, double b) { return std::abs(a - b) < 1e-5; }));
  }
}

TEST_F(Collectives, Reduce) {
  EXPECT_THAT(ranks->exchange(triples, 3,
                              [](auto in, auto out, auto... rest) {
                                return ncclReduce(in, out, 3, ncclInt, ncclAvg, 1, rest...);
                              }),
              ElementsAre(Ints(3), Ints{37, 74, 111}, Ints(3)));
}

TEST_F(Collectives, ReduceScatter) {
  EXPECT_THAT(ranks->exchange(triples, 1,
                              [](auto in, auto out, auto... rest) {
                                return ncclReduceScatter(in, out, 1, ncclInt, ncclSum, rest...);
                              }),
              ElementsAre(Ints{111}, Ints{222}, Ints{333}));
}

TEST_F(Collectives, Broadcast) {
  EXPECT_THAT(ranks->exchange(triples, 3,
                              [](auto in, auto out, auto... rest) {
                                return ncclBroadcast(in, out, 3, ncclInt, 2, rest...);
                              }),
              Each(triples[2]));
}

TEST_F(Collectives, AllGather) {
  EXPECT_THAT(ranks->exchange(triples, 6,
                              [](auto in, auto out, auto... rest) {
                                return ncclAllGather(in, out, 2, ncclInt, rest...);
                              }),
              Each(Ints{1, 2, 10, 20, 100, 200}));
}

TEST_F(Collectives, AllToAll) {
  EXPECT_THAT(ranks->exchange(triples, 3,
                              [](auto in, auto out, auto... rest) {
                                return ncclAlltoAll(in, out, 1, ncclInt, rest...);
                              }),
              ElementsAre(Ints{1, 10, 100}, Ints{2, 20, 200}, Ints{3, 30, 300}));
}

TEST_F(Collectives, Gather) {
  EXPECT_THAT(ranks->exchange(triples, 3,
                              [](auto in, auto out, auto... rest) {
                                return ncclGather(in, out, 1, ncclInt, 2, rest...);
                              }),
              ElementsAre(Ints(3), Ints(3), Ints{1, 10, 100}));
}

TEST_F(Collectives, Scatter) {
  EXPECT_THAT(ranks->exchange(triples, 1,
                              [](auto in, auto out, auto... rest) {
                                return ncclScatter(in, out, 1, ncclInt, 1, rest...);
                              }),
              ElementsAre(Ints{10}, Ints{20}, Ints{30}));
}

TEST_F(Collectives, SendsArriveInOrderAtAnyRank) {
  constexpr int kLarge = 200000;
  std::vector inputs(3, Ints(kLarge + 1));
  for (int rank = 0; rank < 3; ++rank) {
    std::iota(inputs[rank].begin(), inputs[rank].end(), rank * 1000000);
  }
  for (const int step : {0, 1, 2}) {
    const auto outputs =
        ranks->exchange(inputs, kLarge + 1, [&](int* in, int* out, auto handle, auto stream) {
          int rank = 0;
          ncclCommUserRank(handle, &rank);
          ncclSend(in, kLarge, ncclInt, (rank + step) % 3, handle, stream);
          ncclSend(in + kLarge, 1, ncclInt, (rank + step) % 3, handle, stream);
          ncclRecv(out, kLarge, ncclInt, (rank + 3 - step) % 3, handle, stream);
          return ncclRecv(out + kLarge, 1, ncclInt, (rank + 3 - step) % 3, handle, stream);
        });
    for (int rank = 0; rank < 3; ++rank) {
      EXPECT_TRUE(outputs[(rank + step) % 3] == inputs[rank]) << step;
    }
  }
}

TEST_F(Collectives, EachRankScalesItsOwnTerms) {
  const Buffer<int> onDevice({5});
  int onHost = 2;
  const auto call = [&](auto in, auto out, ncclComm_t rank, auto stream) {
    const bool first = rank == ranks->handles[0];
    ncclRedOp_t scaled{};
    EXPECT_NCCL(ncclRedOpCreatePreMulSum(&scaled, first ? onDevice.data() : &onHost, ncclInt,
                                         first ? ncclScalarDevice : ncclScalarHostImmediate, rank));
    EXPECT_NCCL(ncclAllReduce(in, out, 3, ncclInt, scaled, rank, stream));
    return ncclRedOpDestroy(scaled, rank);
  };
  EXPECT_THAT(ranks->exchange(triples, 3, call), Each(Ints{225, 450, 675}));
}

TEST_F(Collectives, CallsInPlaceFollowTheirStreamWithoutAGroup) {
  const std::vector<Buffer<int>> buffers(triples.begin(), triples.end());
  for (int rank = 0; rank < 3; ++rank) {
    int* data = buffers[rank].data();
    ncclComm_t handle = ranks->handles[rank];
    cudaStream_t stream = ranks->streams[rank];
    cudaMemsetAsync(data, 0, sizeof(int), stream);
    EXPECT_NCCL(ncclAllGather(data + rank, data, 1, ncclInt, handle, stream));
    EXPECT_NCCL(ncclAllReduce(data, data, 3, ncclInt, ncclSum, handle, stream));
    EXPECT_NCCL(ncclBcast(data, 0, ncclInt, 0, handle, stream));
  }
  for (int rank = 0; rank < 3; ++rank) {
    EXPECT_THAT(buffers[rank].read(ranks->streams[rank]), ElementsAre(0, 60, 900));
  }
}

TEST_F(Collectives, LargeOnesMatchWhetherGroupedOrNot) {
  Ints values(1300003);
  std::iota(values.begin(), values.end(), 0);
  const std::vector<Buffer<int>> buffers{Buffer(values), Buffer(values), Buffer(values)};
  const auto call = [&](int rank) {
    int* data = buffers[rank].data();
    const size_t half = values.size() / 2;
    ncclAllReduce(data, data, half, ncclInt, ncclSum, ranks->handles[rank], ranks->streams[rank]);
    return ncclAllReduce(data + half, data + half, values.size() - half, ncclInt, ncclSum,
                         ranks->handles[rank], ranks->streams[rank]);
  };
  EXPECT_NCCL(call(0));
  ncclGroupStart();
  EXPECT_NCCL(call(1));
  EXPECT_NCCL(ncclGroupEnd());
  EXPECT_NCCL(call(2));
  std::ranges::for_each(values, [](int& value) { value *= 3; });
  for (int rank = 0; rank < 3; ++rank) {
    EXPECT_TRUE(buffers[rank].read(ranks->streams[rank]) == values);
  }
}

TEST_F(Collectives, RanksMayShareAStream) {
  const auto call = [](auto in, auto out, auto rank, auto /*own*/) {
    return ncclAllReduce(in, out, 3, ncclInt, ncclMax, rank, ranks->streams[0]);
  };
  EXPECT_THAT(ranks->exchange(triples, 3, call), Each(triples[2]));
}

TEST_F(Collectives, AGraphRepeatsThem) {
  const std::vector<Buffer<int>> buffers(triples.begin(), triples.end());
  std::vector<cudaGraphExec_t> graphs(3);
  for (int rank = 0; rank < 3; ++rank) {
    cudaStream_t stream = ranks->streams[rank];
    cudaGraph_t graph = nullptr;
    cudaSetDevice(rank % 2);
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    int* data = buffers[rank].data();
    EXPECT_NCCL(ncclAllReduce(data, data, 3, ncclInt, ncclSum, ranks->handles[rank], stream));
    ASSERT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
    ASSERT_EQ(cudaGraphInstantiate(&graphs[rank], graph), cudaSuccess);
    cudaGraphDestroy(graph);
  }
  for (int launch = 0; launch < 6; ++launch) {
    cudaGraphLaunch(graphs[launch % 3], ranks->streams[launch % 3]);
  }
  EXPECT_THAT(buffers[1].read(ranks->streams[1]), ElementsAre(333, 666, 999));
  std::ranges::for_each(graphs, cudaGraphExecDestroy);
}

TEST_F(Collectives, ABadCallSpoilsItsGroupAndNothingElse) {
  const Buffer<int> buffer({1});
  int* data = buffer.data();
  ncclComm_t first = ranks->handles[0];
  EXPECT_EQ(ncclAllReduce(nullptr, data, 1, ncclInt, ncclSum, first, nullptr), ncclInvalidArgument);
  EXPECT_EQ(ncclAllReduce(data, data, 1, ncclNumTypes, ncclSum, first, nullptr),
            ncclInvalidArgument);
  EXPECT_EQ(ncclAllReduce(data, data, 1, ncclInt, ncclNumOps, first, nullptr), ncclInvalidArgument);
  EXPECT_EQ(ncclAllReduce(data, data, 1, ncclInt, ncclSum, nullptr, nullptr), ncclInvalidArgument);
  EXPECT_EQ(ncclGroupEnd(), ncclInvalidUsage);
  EXPECT_EQ(ncclCommSuspend(first, 0), ncclInvalidUsage);
  ncclGroupStart();
  EXPECT_NCCL(ncclAllReduce(data, data, 1, ncclInt, ncclSum, first, nullptr));
  EXPECT_EQ(ncclSend(data, 1, ncclInt, 3, first, nullptr), ncclInvalidArgument);
  EXPECT_EQ(ncclGroupEnd(), ncclInvalidArgument);
  EXPECT_THAT(ncclGetLastError(first), testing::HasSubstr("not a rank"));
  EXPECT_THAT(allReduce(triples, ncclInt, ncclSum), Each(Ints{111, 222, 333}));
}

TEST_F(Collectives, ASimulatedGroupDoesNotRun) {
  const Buffer<int> buffer({1});
  ncclSimInfo_t estimate = NCCL_SIM_INFO_INITIALIZER;
  ncclGroupStart();
  EXPECT_NCCL(ncclBcast(buffer.data(), 1, ncclInt, 0, ranks->handles[0], nullptr));
  EXPECT_NCCL(ncclGroupSimulateEnd(&estimate));
  EXPECT_GT(estimate.estimatedTime, 0);
  EXPECT_THAT(allReduce(triples, ncclInt, ncclMin), Each(triples[0]));
}

}  // namespace
}  // namespace anywarp
