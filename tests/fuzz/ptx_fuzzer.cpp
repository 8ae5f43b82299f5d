// Any text gives valid thread IR or an Error. A form feed separates units that are linked.
#include "compiler/ir/validate.h"
#include "compiler/lower/lower.h"
#include "ptx/program.h"

namespace anywarp {
namespace {

bool lowers(const ptx::Program& program, uint32_t kernel) {
  try {
    program.signature(kernel);
    llvm::LLVMContext context;
    const ptx::KernelSlice slice = program.slice(kernel);
    compiler::validate(*compiler::lowerKernel(slice.source, context).module, "lowering",
                       &compiler::kThreadIr);
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace
}  // namespace anywarp

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const llvm::StringRef text(reinterpret_cast<const char*>(data), size);
  std::vector<std::string> units;
  for (const llvm::StringRef unit : llvm::split(text, '\f')) {
    units.push_back(unit.str());
  }
  try {
    const anywarp::ptx::Program program(std::move(units));
    for (uint32_t kernel = 0; kernel < program.kernelCount(); ++kernel) {
      anywarp::lowers(program, kernel);
    }
  } catch (const anywarp::Error&) {
    return 0;
  }
  return 0;
}
