#include "image/image.h"

#include <gmock/gmock.h>

#include <array>

#include "image/fatbin_builder.h"
#include "support/error.h"
#include "temporary_folder.h"

namespace anywarp::image {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

const std::string kText = ".version 8.0\n" + std::string(500, ' ') + "// the end\n";
const Part kMachineCode{"\177ELF", 86, Compression::None, /*isPtx=*/false};

/// The message of the error, which must have this status.
std::string failure(Status status, auto action) {
  try {
    action();
  } catch (const Error& error) {
    EXPECT_EQ(error.status(), status) << error.what();
    return error.what();
  }
  ADD_FAILURE() << "no error";
  return {};
}

std::string failureOf(Status status, const std::string& bytes) {
  return failure(status, [&] { ptxInBytes(bytes, 80); });
}

TEST(Fatbin, UnpacksEachCompression) {
  for (const Compression compression : {Compression::None, Compression::Lz4, Compression::Zstd}) {
    const std::string bytes = fatbin({kMachineCode, {kText, 80, compression}});
    EXPECT_THAT(ptxInBytes(bytes, 80), ElementsAre(kText));
    EXPECT_THAT(ptxInMemory(bytes.data(), 80), ElementsAre(kText));
  }
}

TEST(Fatbin, PrefersTheNewestPtxThatTheDeviceCouldRun) {
  const std::string bytes = fatbin({{"120", 120}, {"52", 52}, {"75", 75}, {"90", 90}});
  EXPECT_THAT(ptxInBytes(bytes, 80), ElementsAre("75"));
  EXPECT_THAT(ptxInBytes(bytes, 90), ElementsAre("90"));
  EXPECT_THAT(ptxInBytes(bytes, 50), ElementsAre("52"));
}

TEST(Fatbin, TakesASpecificTargetLast) {
  const Part specific{.text = "90a", .architecture = 90, .flags = 0x100000};
  EXPECT_THAT(ptxInBytes(fatbin({specific, {"120", 120}}), 90), ElementsAre("120"));
  EXPECT_THAT(ptxInBytes(fatbin({specific, kMachineCode}), 90), ElementsAre("90a"));
}

TEST(Fatbin, WithoutPtxSaysHowToRebuild) {
  EXPECT_THAT(failureOf(Status::NoPtx, fatbin({kMachineCode})),
              AllOf(HasSubstr("sm_86"), HasSubstr("code=compute_80")));
  EXPECT_THAT(failureOf(Status::NoPtx, "\177ELF\2\1\1"), HasSubstr("cubin"));
}

TEST(Fatbin, CutAnywhereIsAnError) {
  const std::string bytes = fatbin({kMachineCode, {kText, 80, Compression::Zstd}});
  for (size_t size = 4; size < bytes.size(); ++size) {
    EXPECT_THAT(failureOf(Status::InvalidImage, bytes.substr(0, size)), HasSubstr("cut short"));
  }
}

TEST(Fatbin, WrongSizesAreErrors) {
  constexpr size_t kEntry = 16;
  for (const Compression compression : {Compression::Lz4, Compression::Zstd}) {
    for (const size_t offset : {size_t{8}, kEntry + 4, kEntry + 8, kEntry + 16, kEntry + 56}) {
      for (const uint32_t value : {1U, 0x7FFFFFFFU, 0xFFFFFFFFU}) {
        std::string bytes = fatbin({{kText, 80, compression}});
        put(bytes, offset, value);
        failureOf(Status::InvalidImage, bytes);
      }
    }
  }
}

TEST(Fatbin, InMemoryIsNotReadPastWhatIsMapped) {
  std::string bytes = fatbin({{kText}});
  put(bytes, 8, uint64_t{1} << 46);
  EXPECT_THAT(failure(Status::InvalidImage, [&] { ptxInMemory(bytes.data(), 80); }),
              HasSubstr("not all in memory"));
}

TEST(Wrapper, LeadsToItsFatbin) {
  const std::string bytes = fatbin({{kText}});
  Wrapper wrapper{.fatbin = bytes.data()};
  EXPECT_THAT(ptxInMemory(&wrapper, 80), ElementsAre(kText));
  wrapper.version = 7;
  failure(Status::InvalidImage, [&] { ptxInMemory(&wrapper, 80); });
}

TEST(Wrapper, OfALinkedProgramGivesEveryUnitButTheDeviceRuntime) {
  const std::string linked = fatbin({kMachineCode});
  const std::string first = fatbin({{"first"}});
  const std::string second = fatbin({{"second"}});
  const std::string runtime = fatbin({{".global .b8 __nv_static_22_cuda_device_runtime_cu_3e_x;"}});
  const std::array<const void*, 4> parts{first.data(), runtime.data(), second.data()};
  Wrapper wrapper{.version = 2, .fatbin = linked.data(), .linked = parts.data()};
  EXPECT_THAT(ptxInMemory(&wrapper, 80), ElementsAre("first", "second"));

  const std::array<const void*, 3> withoutPtx{linked.data(), runtime.data()};
  wrapper.linked = withoutPtx.data();
  failure(Status::NoPtx, [&] { ptxInMemory(&wrapper, 80); });
}

TEST(Image, FindsTheFatbinsInAHostObject) {
  EXPECT_THAT(ptxInBytes("!<arch>\n.." + fatbin({{"a"}}) + "..." + fatbin({{"b"}}), 80),
              ElementsAre("a", "b"));
}

TEST(Image, TextLosesItsByteOrderMarkAndTerminator) {
  EXPECT_THAT(ptxInBytes("\xEF\xBB\xBF" + kText + '\0' + "rest", 80), ElementsAre(kText));
  EXPECT_THAT(failureOf(Status::InvalidImage, "\xFF\xFE."), HasSubstr("UTF-16"));
  EXPECT_THAT(failureOf(Status::InvalidImage, "hello"), HasSubstr("neither"));
  failureOf(Status::InvalidImage, "");
}

TEST(Image, LinesMayEndInCarriageReturnsAlone) {
  EXPECT_THAT(ptxInBytes("// a\r.version 8.0\r", 80), ElementsAre("// a\n.version 8.0\n"));
}

TEST(Image, AZeroInAFileHidesNoText) {
  const TemporaryFolder folder;
  EXPECT_THAT(ptxInFile(folder.write("ends.ptx", kText + '\0' + '\0'), 80), ElementsAre(kText));
  const std::string cut = folder.write("cut.ptx", kText + '\0' + ".entry k {}");
  EXPECT_THAT(failure(Status::InvalidImage, [&] { ptxInFile(cut, 80); }), HasSubstr("zero byte"));
}

TEST(Image, ABundleComesApartAgain) {
  const Units units{kText, ".version 7.0", kText};
  EXPECT_EQ(ptxInMemory(bundle(units).c_str(), 80), units);
}

TEST(Image, ComesFromAFile) {
  const TemporaryFolder folder;
  EXPECT_THAT(ptxInFile(folder.write("é 1.fatbin", fatbin({{kText}})), 80), ElementsAre(kText));
  failure(Status::FileNotFound, [&] { ptxInFile(folder.path() + "/none", 80); });
  failure(Status::FileNotFound, [&] { ptxInFile(folder.path(), 80); });
}

}  // namespace
}  // namespace anywarp::image
