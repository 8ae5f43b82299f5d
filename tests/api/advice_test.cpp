// What is said about pointers and managed ranges can be read back.
#include <unistd.h>

#include <future>
#include <random>

#include "api/driver_fixture.h"

namespace harness {
namespace {

using testing::ElementsAre;

constexpr CUmemLocation kHostSide{CU_MEM_LOCATION_TYPE_HOST, 77};  // the number is ignored
constexpr CUmemLocation kFirstDevice{CU_MEM_LOCATION_TYPE_DEVICE, 0};
constexpr CUmemLocation kSecondDevice{CU_MEM_LOCATION_TYPE_DEVICE, 1};

class Advice : public DriverTest {
 public:
  static constexpr size_t kPages = 24;

  Advice() { check(cuMemAllocManaged(&base, kPages * page, CU_MEM_ATTACH_GLOBAL)); }

  void advise(size_t first, size_t count, CUmem_advise advice, CUmemLocation where = {}) const {
    check(cuMemAdvise(base + first * page, count * page, advice, where));
  }

  int ask(CUmem_range_attribute attribute, size_t first = 0, size_t count = kPages) const {
    int value = 99;
    check(cuMemRangeGetAttribute(&value, 4, attribute, base + first * page, count * page));
    return value;
  }

  size_t page = sysconf(_SC_PAGESIZE);
  CUdeviceptr base = 0;
};

TEST_F(Advice, ThereIsNoneAtFirstNorInMemoryThatIsUsedAgain) {
  advise(0, kPages, CU_MEM_ADVISE_SET_READ_MOSTLY);
  check(cuMemFree(base));
  check(cuMemAllocManaged(&base, kPages * page, CU_MEM_ATTACH_GLOBAL));
  EXPECT_EQ(ask(CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY), 0);
  EXPECT_EQ(ask(CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION), CU_DEVICE_INVALID);
  EXPECT_EQ(ask(CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION_TYPE), CU_MEM_LOCATION_TYPE_INVALID);
  EXPECT_EQ(ask(CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION), CU_DEVICE_INVALID);
  EXPECT_EQ(ask(CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY), CU_DEVICE_INVALID);
}

TEST_F(Advice, CoversWholePages) {
  check(cuMemAdvise(base + 2 * page - 1, 2, CU_MEM_ADVISE_SET_READ_MOSTLY, {}));
  EXPECT_EQ(ask(CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY, 1, 2), 1);
  EXPECT_EQ(ask(CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY, 0, 2), 0);
  EXPECT_EQ(ask(CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY, 2, 2), 0);
}

TEST_F(Advice, AgreesWithARecordOfEachPage) {
  std::mt19937 random(1);
  const auto someRange = [&] {
    const size_t first = random() % kPages;
    return std::pair(first, 1 + random() % (kPages - first));
  };
  const std::array<CUmemLocation, 3> places{kHostSide, kFirstDevice, kSecondDevice};
  std::vector<int> preferred(kPages, CU_DEVICE_INVALID);
  for (int step = 0; step < 2000; ++step) {
    const auto [first, count] = someRange();
    const int processor = static_cast<int>(random() % 4) + CU_DEVICE_INVALID;
    if (processor == CU_DEVICE_INVALID) {
      advise(first, count, CU_MEM_ADVISE_UNSET_PREFERRED_LOCATION);
    } else {
      advise(first, count, CU_MEM_ADVISE_SET_PREFERRED_LOCATION, places[processor + 1]);
    }
    std::fill_n(preferred.begin() + first, count, processor);
    advise(random() % kPages, 1, CUmem_advise(CU_MEM_ADVISE_SET_READ_MOSTLY + random() % 2));

    const auto [start, length] = someRange();
    const auto [least, most] = std::ranges::minmax(std::span(preferred).subspan(start, length));
    ASSERT_EQ(ask(CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION, start, length),
              least == most ? least : CU_DEVICE_INVALID);
  }
}

TEST_F(Advice, ListsThoseWhoAccessAllOfARange) {
  advise(0, kPages, CU_MEM_ADVISE_SET_ACCESSED_BY, kHostSide);
  advise(0, kPages, CU_MEM_ADVISE_SET_ACCESSED_BY, kFirstDevice);
  advise(0, kPages, CU_MEM_ADVISE_SET_ACCESSED_BY, kSecondDevice);
  advise(5, 1, CU_MEM_ADVISE_UNSET_ACCESSED_BY, kFirstDevice);
  std::array<int, 4> found{9, 9, 9, 9};
  check(cuMemRangeGetAttribute(found.data(), 12, CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY, base,
                               kPages * page));
  EXPECT_THAT(found, ElementsAre(CU_DEVICE_CPU, 1, CU_DEVICE_INVALID, 9));
  found.fill(9);
  check(cuMemRangeGetAttribute(found.data(), 8, CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY, base, page));
  EXPECT_THAT(found, ElementsAre(CU_DEVICE_CPU, 0, 9, 9));
}

TEST_F(Advice, RemembersTheLastPrefetchBeforeItHasBegun) {
  CUstream stream = newStream();
  block(stream);
  check(cuMemPrefetchAsync(base, kPages * page, kSecondDevice, 0, stream));
  EXPECT_EQ(ask(CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION), 1);

  std::array<CUdeviceptr, 3> starts{base, base + page, base + 2 * page};
  std::array<size_t, 3> sizes{page, page, page};
  std::array<CUmemLocation, 2> places{CUmemLocation{CU_MEM_LOCATION_TYPE_HOST_NUMA, 0},
                                      kFirstDevice};
  std::array<size_t, 2> firstUses{0, 2};
  check(cuMemPrefetchBatchAsync(starts.data(), sizes.data(), 3, places.data(), firstUses.data(), 2,
                                0, stream));
  EXPECT_EQ(ask(CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION, 2, 1), 0);
  EXPECT_EQ(ask(CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION), CU_DEVICE_INVALID);

  std::array attributes{CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION,
                        CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION_TYPE,
                        CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION_ID};
  std::array<int, 3> values{};
  std::array<void*, 3> outputs{values.data(), &values[1], &values[2]};
  sizes.fill(4);
  check(
      cuMemRangeGetAttributes(outputs.data(), sizes.data(), attributes.data(), 3, base, 2 * page));
  EXPECT_THAT(values, ElementsAre(CU_DEVICE_CPU, CU_MEM_LOCATION_TYPE_HOST_NUMA, 0));
}

TEST_F(Advice, ReachesManagedVariables) {
  base = kernels.variable("managed");
  page = sizeof(unsigned);
  advise(0, 1, CU_MEM_ADVISE_SET_READ_MOSTLY);
  EXPECT_EQ(ask(CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY, 0, 1), 1);
}

TEST_F(Advice, RefusesBadRangesSizesAndPlaces) {
  std::array<int, 2> room{};
  const auto query = [&](size_t size, int attribute, CUdeviceptr address, size_t bytes) {
    return cuMemRangeGetAttribute(room.data(), size, CUmem_range_attribute(attribute), address,
                                  bytes);
  };
  for (const CUresult result : {
           query(8, CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY, base, 1),
           query(6, CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY, base, 1),
           query(0, CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY, base, 1),
           query(4, 0, base, 1),
           query(4, CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY, base + 1, kPages * page),
           query(4, CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY, word.address(), 4),
           cuMemAdvise(base, 1, CU_MEM_ADVISE_SET_ACCESSED_BY, {CU_MEM_LOCATION_TYPE_HOST_NUMA, 0}),
           cuMemPrefetchAsync(base, 1, {CU_MEM_LOCATION_TYPE_HOST_NUMA, 1 << 20}, 0, nullptr),
       }) {
    EXPECT_EQ(result, CUDA_ERROR_INVALID_VALUE);
  }
  EXPECT_EQ(cuMemPrefetchAsync(base, 1, {CU_MEM_LOCATION_TYPE_DEVICE, 2}, 0, nullptr),
            CUDA_ERROR_INVALID_DEVICE);
}

TEST_F(Advice, APointerCanBeMadeToSynchronize) {
  const auto isSet = [](CUdeviceptr address) {
    unsigned value = UINT32_MAX;
    check(cuPointerGetAttribute(&value, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, address));
    return value;
  };
  const Buffer<unsigned> other(1);
  const unsigned on = 1;
  check(cuPointerSetAttribute(&on, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, word.address() + 1));
  EXPECT_EQ(isSet(word.address()), 1);
  EXPECT_EQ(isSet(other.address()), 0);
  EXPECT_EQ(cuPointerSetAttribute(&on, CU_POINTER_ATTRIBUTE_IS_MANAGED, word.address()),
            CUDA_ERROR_INVALID_VALUE);

  block(nullptr);
  check(cuMemsetD32(other.address(), 5, 1));  // returns at once
  std::future<CUresult> copy = std::async(std::launch::async, [&] {
    cuCtxSetCurrent(context.handle());
    return cuMemcpyDtoD(other.address(), word.address(), 4);
  });
  EXPECT_EQ(copy.wait_for(std::chrono::milliseconds(50)), std::future_status::timeout);
  gate.open();
  EXPECT_EQ(copy.get(), CUDA_SUCCESS);

  const unsigned off = 0;
  check(cuPointerSetAttribute(&off, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, word.address()));
  EXPECT_EQ(isSet(word.address()), 0);
}

}  // namespace
}  // namespace harness
