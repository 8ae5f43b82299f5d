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
    unsetenv("ANYWARP_DISABLE");
    unsetenv("ANYWARP_DUMP");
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

TEST_F(SettingsTest, TakesListsOfOptimizationsAndPasses) {
  setenv("ANYWARP_DISABLE", "windows,all,", 1);
  setenv("ANYWARP_DUMP", "vectorize,assembly,times", 1);
  EXPECT_EQ(readSettings().disabled, "windows,all,");
  EXPECT_EQ(readSettings().dump, "vectorize,assembly,times");
}

TEST_F(SettingsTest, MisspeltOptimizationListsTheRightOnes) {
  for (const char* text : {"window", "chunks,window", "vectorize", "chunks, windows"}) {
    setenv("ANYWARP_DISABLE", text, 1);
    EXPECT_THAT(readSettings,
                ThrowsMessage<Error>(testing::AllOf(HasSubstr("ANYWARP_DISABLE"),
                                                    HasSubstr("step-together, strides"))));
  }
}

TEST_F(SettingsTest, MisspeltPassListsTheRightOnes) {
  setenv("ANYWARP_DUMP", "times,vectorise", 1);
  EXPECT_THAT(readSettings, ThrowsMessage<Error>(
                                testing::AllOf(HasSubstr("'vectorise'"), HasSubstr("vectorize"))));
}

}  // namespace
}  // namespace anywarp
