#include "support/settings.h"

#include <gmock/gmock.h>

#include <cstdlib>

#include "support/error.h"

namespace anywarp {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

class SettingsTest : public testing::Test {
 protected:
  void TearDown() override {
    unsetenv("ANYWARP_THREADS");
    unsetenv("ANYWARP_ENGINE");
  }
};

TEST_F(SettingsTest, ReadsVariables) {
  setenv("ANYWARP_THREADS", "3", 1);
  setenv("ANYWARP_ENGINE", "thread", 1);
  EXPECT_EQ(readSettings().threads, 3U);
  EXPECT_EQ(readSettings().engine, EngineChoice::Thread);
}

TEST_F(SettingsTest, BadNumberNamesItsVariable) {
  for (const char* text : {"0", "-1", "2x", "99999999999"}) {
    setenv("ANYWARP_THREADS", text, 1);
    EXPECT_THAT(readSettings, ThrowsMessage<Error>(HasSubstr("ANYWARP_THREADS")));
  }
}

TEST_F(SettingsTest, BadChoiceListsTheChoices) {
  setenv("ANYWARP_ENGINE", "fast", 1);
  EXPECT_THAT(readSettings, ThrowsMessage<Error>(HasSubstr("auto, warp, thread")));
}

}  // namespace
}  // namespace anywarp
