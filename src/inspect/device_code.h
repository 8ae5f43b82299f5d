#pragma once

#include "image/image.h"
#include "inspect/binary.h"
#include "ptx/program.h"

namespace anywarp::inspect {

/// What the runtime would load as one module.
struct DeviceModule {
  std::vector<std::string_view> fatbins;  // several, after separate compilation
  const Binary* text = nullptr;           // or else a file of PTX, or a cubin that has it

  /// A measure of the work that it takes.
  uint64_t weight() const;
  /// Throws Status::NoPtx if there is only machine code, and other errors if it is damaged.
  image::Units read() const;
};

/// Leaves out the modules that have neither PTX nor kernels. Throws if the file is damaged.
std::vector<DeviceModule> deviceModulesOf(const Binary& file);

/// Whether it is PTX, a fatbin, a cubin with PTX, an object or an archive.
bool isDeviceCodeFile(const Binary& file);

}  // namespace anywarp::inspect
