#include <cstring>
#include <string>

#include "device/gpu/batch.h"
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
    batch.add(Copy{{address}, at(text), {text.size()}});
    return address;
  }

  std::string contentsOf(Address address, uint64_t bytes) {
    std::string text(bytes, '?');
    batch.add(Copy{at(text), {address}, {bytes}});
    batch.run();
    return text;
  }

  Batch batch{*hardware, allocator};
};

TEST_F(StagingTest, ACopyLargerThanTheBufferGoesInPieces) {
  std::string text = "a period of 31 bytes, a prime. ";
  while (text.size() < StagingBuffer::kBytes) {
    text += text;
  }
  deviceCopyOf("so that the pieces start out of step");
  EXPECT_TRUE(contentsOf(deviceCopyOf(text), text.size()) == text);
}

TEST_F(StagingTest, RowsAreCopiedAndNotTheirGaps) {
  const Address memory = deviceCopyOf("ab.cd.ef.");
  std::string rows(12, '-');
  batch.add(Copy{at(rows, 4), {memory, 3}, {2, 3}});
  batch.run();
  EXPECT_EQ(rows, "ab--cd--ef--");
  batch.add(Copy{{memory + 1, 3}, at(rows, 4), {1, 3}});
  EXPECT_EQ(contentsOf(memory, 9), "aa.cc.ee.");
}

TEST_F(StagingTest, AnUploadSeesAnEarlierDownloadOfTheSameBatch) {
  const Address first = deviceCopyOf("new");
  const Address second = deviceCopyOf("old");
  std::string between = "???";
  batch.add(Copy{at(between), {first}, {3}});
  batch.add(Copy{{second}, at(between), {3}});
  EXPECT_EQ(contentsOf(second, 3), "new");
}

TEST_F(StagingTest, AClearedBatchDeliversNothing) {
  const Address memory = deviceCopyOf("new");
  std::string text = "old";
  batch.add(Copy{at(text), {memory}, {3}});
  batch.clear();
  batch.run();
  EXPECT_EQ(text, "old");
}

TEST_F(StagingTest, AFillOfAnyAlignmentTouchesOnlyItsBytes) {
  for (uint64_t start = 0; start < 4; ++start) {
    for (uint64_t bytes = 0; bytes < 10; ++bytes) {
      std::string expected(16, '.');
      const Address memory = deviceCopyOf(expected);
      batch.add(Fill{{memory + start}, {bytes}, 'x', 1});
      EXPECT_EQ(contentsOf(memory, 16), expected.replace(start, bytes, bytes, 'x'));
    }
  }
  const Address memory = deviceCopyOf("............");
  batch.add(Fill{{memory + 2}, {8}, 'a' | 'b' << 8, 2});
  EXPECT_EQ(contentsOf(memory, 12), "..abababab..");
}

}  // namespace
}  // namespace anywarp::gpu
