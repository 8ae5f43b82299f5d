// Tests the parts of device/gpu on the sound GPU of pretend_driver.cpp.
#pragma once

#include <gmock/gmock.h>

#include <memory>

#include "device/gpu/allocator.h"
#include "device/gpu/gpu_driver.h"

namespace anywarp::pretend {
const Driver& driver();
}  // namespace anywarp::pretend

namespace anywarp::gpu {

class GpuTest : public testing::Test {
 protected:
  const GpuDriver& driver = dynamic_cast<const GpuDriver&>(pretend::driver());
  std::unique_ptr<Hardware> hardware = driver.connect(driver.enumerate().back());
  Allocator allocator{*hardware};
};

}  // namespace anywarp::gpu
