#include "device/cpu/launch/code_trial.h"

#include <gtest/gtest.h>

namespace anywarp::cpu {
namespace {

int generalLaunchesOf100(double specializedTime) {
  CodeTrial trial;
  int general = 0;
  for (int launch = 0; launch < 100; ++launch) {
    const bool specialized = trial.nextIsSpecialized();
    trial.note(specialized, specialized ? specializedTime : 1);
    general += specialized ? 0 : 1;
  }
  return general;
}

TEST(CodeTrial, AClearWinCostsOneLaunch) { EXPECT_EQ(generalLaunchesOf100(0.5), 1); }
TEST(CodeTrial, ATieKeepsTheSpecialization) { EXPECT_EQ(generalLaunchesOf100(1), 4); }
TEST(CodeTrial, ALossDropsIt) { EXPECT_EQ(generalLaunchesOf100(1.3), 96); }

TEST(CodeTrial, ALongQueueTakesTheSpecializationMeanwhile) {
  CodeTrial trial;
  int general = 0;
  for (int launch = 0; launch < 1000; ++launch) {
    general += trial.nextIsSpecialized() ? 0 : 1;
  }
  EXPECT_EQ(general, 4);
}

}  // namespace
}  // namespace anywarp::cpu
