#include <nccl_device/host.h>
#include <netinet/in.h>
#include <unistd.h>

#include "ranks.h"

namespace anywarp {
namespace {

/// What each rank of a communicator was given, in the order of the ranks.
std::vector<int> gatherOver(const std::vector<std::pair<ncclComm_t, int>>& members) {
  std::vector<Buffer<int>> buffers;
  buffers.reserve(members.size());
  for (const auto& [handle, value] : members) {
    buffers.emplace_back(std::vector<int>(members.size() + 1, value));
  }
  ncclGroupStart();
  for (size_t index = 0; index < members.size(); ++index) {
    int* data = buffers[index].data();
    EXPECT_NCCL(
        ncclAllGather(data + members.size(), data, 1, ncclInt, members[index].first, nullptr));
  }
  EXPECT_NCCL(ncclGroupEnd());
  for (const auto& [handle, value] : members) {
    EXPECT_NCCL(ncclCommDestroy(handle));
  }
  std::vector<int> values = buffers[0].read(nullptr);
  values.pop_back();
  return values;
}

TEST(Communicators, OneRankIsAGroup) {
  const Ranks one(1);
  const auto call = [](auto in, auto out, auto... rest) {
    ncclAllReduce(in, out, 1, ncclInt, ncclAvg, rest...);
    ncclReduce(in, out + 1, 1, ncclInt, ncclSum, 0, rest...);
    ncclReduceScatter(in, out + 2, 1, ncclInt, ncclSum, rest...);
    ncclBroadcast(in, out + 3, 1, ncclInt, 0, rest...);
    ncclAllGather(in, out + 4, 1, ncclInt, rest...);
    ncclAlltoAll(in, out + 5, 1, ncclInt, rest...);
    ncclGather(in, out + 6, 1, ncclInt, 0, rest...);
    return ncclScatter(in, out + 7, 1, ncclInt, 0, rest...);
  };
  EXPECT_THAT(one.exchange<int>({{4}}, 8, call)[0], testing::Each(4));
}

TEST(Communicators, AreMadeByRankInAGroupOnOneDevice) {
  ncclUniqueId id;
  std::array<ncclComm_t, 2> handles{};
  EXPECT_NCCL(ncclGetUniqueId(&id));
  ncclGroupStart();
  EXPECT_NCCL(ncclCommInitRank(&handles[1], 2, id, 1));
  EXPECT_NCCL(ncclCommInitRankScalable(handles.data(), 2, 0, 1, &id, nullptr));
  EXPECT_NCCL(ncclGroupEnd());
  int count = 0;
  int device = -1;
  ncclCommCount(handles[1], &count);
  ncclCommCuDevice(handles[1], &device);
  EXPECT_EQ(std::pair(count, device), std::pair(2, 0));
  ncclCommProperties properties = NCCL_COMM_PROPERTIES_INITIALIZER;
  properties.deviceApiSupport = true;
  EXPECT_NCCL(ncclCommQueryProperties(handles[1], &properties));
  EXPECT_EQ(std::tuple(properties.rank, properties.nRanks, properties.deviceApiSupport),
            std::tuple(1, 2, false));
  EXPECT_THAT(gatherOver({{handles[1], 8}, {handles[0], 7}}), testing::ElementsAre(7, 8));
  EXPECT_EQ(ncclCommCount(handles[1], &count), ncclInvalidArgument);
}

TEST(Communicators, NeedNotBlock) {
  ncclUniqueId id;
  ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
  config.blocking = 0;
  std::array<ncclComm_t, 2> handles{};
  ncclGetUniqueId(&id);
  for (int rank = 0; rank < 2; ++rank) {
    EXPECT_EQ(ncclCommInitRankConfig(&handles[rank], 2, id, rank, &config), ncclInProgress);
  }
  EXPECT_NCCL(stateAfter(ncclInProgress, handles[0]));
  EXPECT_THAT(gatherOver({{handles[0], 1}, {handles[1], 2}}), testing::ElementsAre(1, 2));
}

TEST(Communicators, SplitByColorAndOrderByKey) {
  const Ranks four(4);
  const std::array colors{5, NCCL_SPLIT_NOCOLOR, 5, 0};
  std::array<ncclComm_t, 4> parts{};
  four.together([&](int rank) {
    return ncclCommSplit(four.handles[rank], colors[rank], -rank, &parts[rank], nullptr);
  });
  EXPECT_EQ(parts[1], nullptr);
  EXPECT_THAT(gatherOver({{parts[0], 0}, {parts[2], 2}}), testing::ElementsAre(2, 0));
  EXPECT_THAT(gatherOver({{parts[3], 3}}), testing::ElementsAre(3));
}

TEST(Communicators, ShrinkWithoutARankThatHasGone) {
  Ranks three(3);
  ncclCommAbort(std::exchange(three.handles[1], nullptr));
  int gone = 1;
  std::array<ncclComm_t, 3> rest{};
  three.together([&](int rank) {
    return rank == gone ? ncclSuccess
                        : ncclCommShrink(three.handles[rank], &gone, 1, &rest[rank], nullptr,
                                         NCCL_SHRINK_ABORT);
  });
  EXPECT_THAT(gatherOver({{rest[0], 0}, {rest[2], 2}}), testing::ElementsAre(0, 2));
}

TEST(Communicators, TheInterfaceMustExist) {
  ncclUniqueId id;
  for (const auto& [wish, result] : {std::pair("nothing,l", ncclSuccess),
                                     {"=l", ncclInvalidUsage},
                                     {"nothing", ncclInvalidUsage},
                                     {"=lo", ncclSuccess}}) {
    setenv("NCCL_SOCKET_IFNAME", wish, 1);
    EXPECT_EQ(ncclGetUniqueId(&id), result) << wish;
  }
}

TEST(Communicators, MeetAtTheAddressInTheEnvironment) {
  // A port that the system has just found free.
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  const int probe = socket(AF_INET, SOCK_STREAM, 0);
  ASSERT_EQ(bind(probe, reinterpret_cast<sockaddr*>(&address), size), 0);
  getsockname(probe, reinterpret_cast<sockaddr*>(&address), &size);
  close(probe);
  setenv("NCCL_COMM_ID", ("127.0.0.1:" + std::to_string(ntohs(address.sin_port))).c_str(), 1);
  for (int round = 0; round < 2; ++round) {
    std::array<ncclComm_t, 2> handles{};
    ncclGroupStart();
    for (const int rank : {1, 0}) {
      ncclUniqueId own;
      EXPECT_NCCL(ncclGetUniqueId(&own));
      EXPECT_NCCL(ncclCommInitRank(&handles[rank], 2, own, rank));
    }
    EXPECT_NCCL(ncclGroupEnd());
    EXPECT_THAT(gatherOver({{handles[0], 1}, {handles[1], 2}}), testing::ElementsAre(1, 2));
  }
  unsetenv("NCCL_COMM_ID");
}

TEST(Communicators, RanksMustAgree) {
  ncclUniqueId id{};
  std::array<ncclComm_t, 2> handles{};
  EXPECT_EQ(ncclCommInitRank(handles.data(), 2, id, 0), ncclInvalidArgument);
  for (const auto& [size, rank] : {std::pair(2, 0), {3, 1}}) {
    ncclGetUniqueId(&id);
    ncclGroupStart();
    ncclCommInitRank(handles.data(), 2, id, 0);
    ncclCommInitRank(&handles[1], size, id, rank);
    EXPECT_EQ(ncclGroupEnd(), ncclInvalidUsage);
    std::ranges::for_each(handles, ncclCommAbort);
  }
}

}  // namespace
}  // namespace anywarp
