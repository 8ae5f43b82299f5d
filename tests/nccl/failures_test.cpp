#include <fcntl.h>
#include <netinet/in.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <random>

#include "ranks.h"

namespace anywarp {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// This process is rank 0, and another is rank 1.
class Failures : public testing::Test {
 protected:
  void SetUp() override { ASSERT_EQ(ncclGetUniqueId(&id), ncclSuccess); }

  void TearDown() override {
    EXPECT_NCCL(ncclCommAbort(handle));
    if (peer != 0) {
      EXPECT_EQ(endPeer(), 0);
    }
  }

  void meetPeer() {
    std::array<int, 2> ends{};
    ASSERT_EQ(pipe2(ends.data(), O_CLOEXEC), 0);
    posix_spawn_file_actions_t streams;
    posix_spawn_file_actions_init(&streams);
    posix_spawn_file_actions_adddup2(&streams, ends[0], STDIN_FILENO);
    std::string path = PEER;
    const std::array<char*, 2> arguments{path.data()};
    ASSERT_EQ(posix_spawn(&peer, PEER, &streams, nullptr, arguments.data(), environ), 0);
    posix_spawn_file_actions_destroy(&streams);
    close(ends[0]);
    toPeer = ends[1];
    ASSERT_EQ(write(toPeer, &id, sizeof id), sizeof id);
    EXPECT_NCCL(ncclCommInitRank(&handle, 2, id, 0));
    EXPECT_NCCL(reduce());
    EXPECT_THAT(term.read(nullptr), ElementsAre(3));
  }

  int endPeer() {
    int status = 0;
    close(toPeer);
    waitpid(std::exchange(peer, 0), &status, 0);
    return status;
  }

  ncclResult_t reduce() const {
    return ncclAllReduce(term.data(), term.data(), 1, ncclInt, ncclSum, handle, nullptr);
  }

  /// To the hub that this test has started, whose address follows a mark and a length in the id.
  int connectAsStray() const {
    sockaddr_in address{};
    std::memcpy(&address, &id.internal[16], sizeof address);
    if (address.sin_addr.s_addr != htonl(INADDR_LOOPBACK)) {
      ADD_FAILURE() << "the hub is not on loopback";
      return -1;
    }
    const int stray = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    EXPECT_EQ(connect(stray, reinterpret_cast<sockaddr*>(&address), sizeof address), 0);
    return stray;
  }

  ncclUniqueId id{};
  ncclComm_t handle = nullptr;
  Buffer<int> term{{1}};
  pid_t peer = 0;
  int toPeer = -1;
};

TEST_F(Failures, ARankThatIsKilledFailsAWaitingOperation) {
  meetPeer();
  EXPECT_NCCL(reduce());
  kill(peer, SIGKILL);
  endPeer();
  EXPECT_EQ(stateAfter(ncclSuccess, handle), ncclRemoteError);
  EXPECT_THAT(ncclGetLastError(handle), HasSubstr("rank 1 has died"));
  EXPECT_EQ(reduce(), ncclRemoteError);
  EXPECT_NCCL(ncclCommAbort(std::exchange(handle, nullptr)));
  EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
}

TEST_F(Failures, ARankThatIsKilledIsMissedByAnIdleOne) {
  meetPeer();
  kill(peer, SIGKILL);
  endPeer();
  EXPECT_EQ(stateAfter(ncclSuccess, handle), ncclRemoteError);
}

TEST_F(Failures, ResultsAreNeverUsedAfterAFailureThatNobodyHandles) {
  meetPeer();
  EXPECT_EQ(endPeer(), 0);
  EXPECT_NCCL(reduce());
  EXPECT_EQ(cudaDeviceSynchronize(), cudaErrorLaunchFailure);
  EXPECT_EQ(stateAfter(ncclSuccess, handle), ncclRemoteError);
  EXPECT_THAT(ncclGetLastError(handle), HasSubstr("rank 1 has left"));
  cudaDeviceReset();
}

TEST_F(Failures, ARankThatNeverComesIsGivenUp) {
  EXPECT_EQ(ncclCommInitRank(&handle, 2, id, 0), ncclRemoteError);
  EXPECT_EQ(stateAfter(ncclInProgress, handle), ncclRemoteError);
  EXPECT_THAT(ncclGetLastError(handle), HasSubstr("rank 1 has not come"));
}

TEST_F(Failures, ARankThatNeverMakesItsCallIsGivenUp) {
  meetPeer();
  EXPECT_NCCL(reduce());
  EXPECT_EQ(stateAfter(ncclSuccess, handle), ncclRemoteError);
  EXPECT_THAT(ncclGetLastError(handle), HasSubstr("has not come to an operation"));
}

TEST_F(Failures, AbortEndsEveryWait) {
  ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
  config.blocking = 0;
  EXPECT_EQ(ncclCommInitRankConfig(&handle, 2, id, 0, &config), ncclInProgress);
  EXPECT_NCCL(ncclCommAbort(handle));

  ncclGetUniqueId(&id);
  meetPeer();
  EXPECT_NCCL(reduce());
  EXPECT_NCCL(reduce());
  usleep(50000);
  EXPECT_EQ(cudaStreamQuery(nullptr), cudaErrorNotReady);
  EXPECT_NCCL(ncclCommAbort(std::exchange(handle, nullptr)));
  EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
}

TEST_F(Failures, StraysDoNoHarm) {
  std::mt19937 random(1);
  std::vector<int> strays;
  for (int index = 0; index < 600; ++index) {
    std::vector<uint64_t> words(index % 8);
    std::ranges::generate(words, random);
    if (index % 3 == 0 && !words.empty()) {
      words[0] = 40;  // the length of a hello
    }
    strays.push_back(connectAsStray());
    send(strays.back(), words.data(), words.size() * sizeof(uint64_t), MSG_NOSIGNAL);
  }
  meetPeer();
  std::ranges::for_each(strays, close);
  close(connectAsStray());
  ncclResult_t state = ncclInternalError;
  ncclCommGetAsyncError(handle, &state);
  EXPECT_NCCL(state);
}

}  // namespace
}  // namespace anywarp
