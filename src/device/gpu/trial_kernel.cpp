#include "device/gpu/trial_kernel.h"

#include <span>

#include "compilation/kernel_compiler.h"
#include "ptx/program.h"
#include "support/bytes.h"

namespace anywarp::gpu {

Launch launchOfTrial(Device& device, std::string_view ptx, Dim3 grid, Dim3 block, Address memory) {
  const ptx::Program program({std::string(ptx)});
  const std::string name(program.kernelName(0));
  const CompiledKernel compiled =
      compileKernel(name, encode(program.slice(0).source), device.target({block}));
  const auto parameters = std::as_bytes(std::span(&memory, 1));
  return {.kernel = device.load(compiled, name),
          .grid = grid,
          .block = block,
          .parameters = {parameters.begin(), parameters.end()}};
}

}  // namespace anywarp::gpu
