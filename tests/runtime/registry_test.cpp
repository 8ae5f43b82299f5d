#include "runtime/code/registry.h"

#include <gmock/gmock.h>

namespace anywarp {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr const char* kPtx = ".version 8.0\n.target sm_75\n.address_size 64\n.entry k() { ret; }";

TEST(Registry, ReadsNoImageUntilAKernelIsUsed) {
  Registry registry;
  const int good = 0;
  const int bad = 0;
  registry.addKernel(registry.addLibrary("not an image"), &bad, "k");
  registry.addKernel(registry.addLibrary(kPtx), &good, "k");
  EXPECT_EQ(registry.findKernel(&good)->signature().target, 75);
  EXPECT_THAT([&] { registry.findKernel(&bad); }, ThrowsMessage<Error>(HasSubstr("runtime_test")));
  EXPECT_EQ(registry.findKernel(&registry), nullptr);
}

TEST(Registry, AStubThatTwoLibrariesShareOutlivesEither) {
  Registry registry;
  const int stub = 0;
  void* first = registry.addLibrary(kPtx);
  void* second = registry.addLibrary(kPtx);
  registry.addKernel(first, &stub, "k");
  const std::shared_ptr<LibraryKernel> kernel = registry.findKernel(&stub);
  registry.addKernel(second, &stub, "k");
  EXPECT_EQ(registry.findKernel(&stub), kernel);
  registry.removeLibrary(first);
  EXPECT_THAT(registry.findKernel(&stub), testing::AllOf(testing::NotNull(), testing::Ne(kernel)));
  registry.removeLibrary(second);
  EXPECT_EQ(registry.findKernel(&stub), nullptr);
}

TEST(Registry, AKernelThatThePtxLacksIsAnError) {
  Registry registry;
  const int stub = 0;
  registry.addKernel(registry.addLibrary(kPtx), &stub, "other");
  EXPECT_THAT([&] { registry.findKernel(&stub); },
              ThrowsMessage<Error>(HasSubstr("no kernel other")));
}

}  // namespace
}  // namespace anywarp
