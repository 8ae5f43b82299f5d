#include <cstring>
#include <string>

#include "device/gpu/stream/transfers.h"
#include "gpu_fixture.h"

namespace anywarp::gpu {
namespace {

class StagingTest : public GpuTest {
 protected:
  static Pitched at(std::string& text, uint64_t rowPitch = 0) {
    return {reinterpret_cast<Address>(text.data()), rowPitch};
  }

  Address deviceCopyOf(std::string text) {
    const Address address = allocator.allocate(text.size(), MemoryKind::Device);
    recordCopy(feed, Copy{{address}, at(text), {text.size()}});
    return address;
  }

  std::string contentsOf(Address address, uint64_t bytes) {
    std::string text(bytes, '?');
    recordCopy(feed, Copy{at(text), {address}, {bytes}});
    feed.drain();
    return text;
  }

  BatchPool batches{*hardware};
  DirectFeed feed{{*hardware, map, batches}};
};

TEST_F(StagingTest, ACopyLargerThanTheBufferGoesInPieces) {
  std::string text = "a period of 31 bytes, a prime. ";
  while (text.size() < StagingBuffer::kBytes) {
    text += text;
  }
  deviceCopyOf("so that the pieces start out of step");
  EXPECT_TRUE(contentsOf(deviceCopyOf(text), text.size()) == text);
}

TEST_F(StagingTest, CopiesAndFillsCrossFromOneBufferToTheNext) {
  const Address start = allocator.allocate(100 * kMebibyte, MemoryKind::Device);
  const Address seam = start + map.from(start).bytes;
  ASSERT_LT(seam, start + 100 * kMebibyte);
  recordFill(feed, Fill{{seam - 7}, {14}, '.', 1});
  recordCopy(feed, Copy{{seam - 2}, {deviceCopyOf("seam")}, {4}});
  EXPECT_EQ(contentsOf(seam - 7, 14), ".....seam.....");
}

TEST_F(StagingTest, RowsAreCopiedAndNotTheirGaps) {
  const Address memory = deviceCopyOf("ab.cd.ef.");
  std::string rows(12, '-');
  recordCopy(feed, Copy{at(rows, 4), {memory, 3}, {2, 3}});
  feed.drain();
  EXPECT_EQ(rows, "ab--cd--ef--");
  recordCopy(feed, Copy{{memory + 1, 3}, at(rows, 4), {1, 3}});
  EXPECT_EQ(contentsOf(memory, 9), "aa.cc.ee.");
}

TEST_F(StagingTest, AnUploadSeesAnEarlierDownloadOfTheSameBatch) {
  const Address first = deviceCopyOf("new");
  const Address second = deviceCopyOf("old");
  std::string between = "???";
  recordCopy(feed, Copy{at(between), {first}, {3}});
  recordCopy(feed, Copy{{second}, at(between), {3}});
  EXPECT_EQ(contentsOf(second, 3), "new");
}

TEST_F(StagingTest, ADroppedBatchDeliversNothing) {
  const Address memory = deviceCopyOf("new");
  std::string text = "old";
  {
    DirectFeed dropped(feed.channel());
    recordCopy(dropped, Copy{at(text), {memory}, {3}});
  }
  EXPECT_EQ(contentsOf(memory, 3), "new");
  EXPECT_EQ(text, "old");
}

TEST_F(StagingTest, NoBatchIsRecordedAgainOnceTheDeviceIsLost) {
  batches.giveBack(batches.take(Engine::Compute));
  hardware->abandon(Error(Status::LaunchFailed, "lost"));
  EXPECT_THROW(batches.take(Engine::Compute), Error);
}

TEST_F(StagingTest, AFillOfAnyAlignmentTouchesOnlyItsBytes) {
  for (uint64_t start = 0; start < 4; ++start) {
    for (uint64_t bytes = 0; bytes < 10; ++bytes) {
      std::string expected(16, '.');
      const Address memory = deviceCopyOf(expected);
      recordFill(feed, Fill{{memory + start}, {bytes}, 'x', 1});
      EXPECT_EQ(contentsOf(memory, 16), expected.replace(start, bytes, bytes, 'x'));
    }
  }
  const Address memory = deviceCopyOf("............");
  recordFill(feed, Fill{{memory + 2}, {8}, 'a' | 'b' << 8, 2});
  EXPECT_EQ(contentsOf(memory, 12), "..abababab..");
}

}  // namespace
}  // namespace anywarp::gpu
