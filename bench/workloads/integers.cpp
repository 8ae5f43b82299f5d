#include <algorithm>
#include <numeric>

#include "workload.h"

namespace bench {
namespace {

void histogram(Workload& work) {
  constexpr int kCount = sized(16 << 20, 1 << 18);
  work.value(kCount);
  const auto bytes = work.bits<uint8_t>(kCount);
  const auto counts = work.output<uint32_t>(256);
  work.cover({kCount / 256});
  std::array<uint32_t, 256> expected{};
  for (const uint8_t byte : bytes) {
    ++expected[byte];
  }
  work.expect(counts, [=](size_t bin) { return expected[bin]; });
}

void blockScan(Workload& work) {
  constexpr int kCount = sized(16 << 20, 1 << 16);
  const auto in = work.input<int>(kCount, [](size_t i) { return randomBits(i) % 1000; });
  const auto out = work.output<int>(kCount);
  work.cover({kCount});
  work.expect(out, [=](size_t i) { return std::accumulate(&in[i / 256 * 256], &in[i] + 1, 0); },
              {0, 7});
}

uint32_t shiftThroughCrc(uint32_t crc, int bits) {
  for (; bits > 0; --bits) {
    crc = crc >> 1 ^ (crc % 2 != 0 ? 0xedb88320 : 0);
  }
  return crc;
}

void crcTable(Workload& work) {
  constexpr int kMessages = sized(1 << 18, 1 << 13);
  constexpr int kWords = 16;
  work.value(kMessages);
  work.value(kWords);
  work.input<uint32_t>(256, [](uint32_t byte) { return shiftThroughCrc(byte, 8); });
  const auto messages = work.bits<uint32_t>(kMessages * kWords);
  const auto checksums = work.output<uint32_t>(kMessages);
  work.cover({kMessages});
  const auto expected = [=](size_t i) {
    uint32_t crc = ~0U;
    for (int word = 0; word < kWords; ++word) {
      crc = shiftThroughCrc(crc ^ messages[word * kMessages + i], 32);
    }
    return ~crc;
  };
  work.expect(checksums, expected, {0, 7});
}

void philox(Workload& work) {
  constexpr int kThreads = sized(1 << 18, 1 << 12);
  constexpr uint32_t kDraws = 16;
  constexpr uint32_t kSeed = 12345;
  work.value(kDraws);
  work.value(kSeed);
  const auto sums = work.output<uint32_t>(kThreads);
  work.cover({kThreads});
  const auto expected = [](uint32_t thread) {
    uint32_t sum = 0;
    for (uint32_t draw = 0; draw < kDraws; ++draw) {
      std::array<uint32_t, 4> state{draw, 0, thread, 0};
      for (uint32_t pass = 0; pass < 10; ++pass) {
        const uint64_t first = uint64_t{0xd2511f53} * state[0];
        const uint64_t second = uint64_t{0xcd9e8d57} * state[2];
        state = {static_cast<uint32_t>(second >> 32) ^ state[1] ^ (kSeed + pass * 0x9e3779b9),
                 static_cast<uint32_t>(second),
                 static_cast<uint32_t>(first >> 32) ^ state[3] ^ (pass * 0xbb67ae85),
                 static_cast<uint32_t>(first)};
      }
      sum = std::accumulate(state.begin(), state.end(), sum);
    }
    return sum;
  };
  work.expect(sums, expected, {0, 7});
}

void bitonicSort(Workload& work) {
  constexpr int kCount = sized(1 << 20, 1 << 14);
  constexpr int kRun = 512;
  const auto in = work.bits<uint32_t>(kCount);
  const auto out = work.output<uint32_t>(kCount);
  work.cover({kCount / 2});
  std::vector<uint32_t> sorted(in.begin(), in.end());
  for (auto run = sorted.begin(); run != sorted.end(); run += kRun) {
    std::sort(run, run + kRun);
  }
  work.expect(out, [sorted](size_t i) { return sorted[i]; });
}

constexpr std::array kIntegerMakers = std::to_array<WorkloadMaker>({
    {"histogram", histogram},
    {"block_scan", blockScan},
    {"crc_table", crcTable},
    {"philox", philox},
    {"bitonic_sort", bitonicSort},
});

}  // namespace

std::span<const WorkloadMaker> integerWorkloads() { return kIntegerMakers; }

}  // namespace bench
