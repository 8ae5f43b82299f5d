// Tests the parts of device/gpu on the sound GPU of pretend_driver.cpp.
#pragma once

#include <gmock/gmock.h>

#include <memory>

#include "device/gpu/gpu_driver.h"
#include "device/gpu/memory/allocator.h"

namespace anywarp::pretend {
const Driver& driver();
}  // namespace anywarp::pretend

namespace anywarp::gpu {

class GpuTest : public testing::Test {
 protected:
  const GpuDriver& driver = dynamic_cast<const GpuDriver&>(pretend::driver());
  std::unique_ptr<Hardware> hardware = driver.connect(driver.enumerate().back());
  AddressMap map;
  Allocator allocator{*hardware, map};
};

}  // namespace anywarp::gpu
