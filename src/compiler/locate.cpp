#include "compiler/locate.h"

#include <llvm/DebugInfo/Symbolize/Symbolize.h>

#include <filesystem>

#include "support/format.h"

namespace anywarp::compiler {

std::vector<std::string> locate(const std::vector<HostAddress>& addresses) {
  llvm::symbolize::LLVMSymbolizer symbolizer;
  std::vector<std::string> texts;
  for (const auto& [file, offset] : addresses) {
    const std::optional<llvm::DIInliningInfo> frames =
        llvm::expectedToOptional(symbolizer.symbolizeInlinedCode(file, {offset}));
    const uint32_t count = frames ? frames->getNumberOfFrames() : 0;
    // What was inlined is mostly the toolkit's wrapper.
    const llvm::DILineInfo place = count > 0 ? frames->getFrame(count - 1) : llvm::DILineInfo();
    if (place.Line != 0) {
      texts.push_back(formatted("{} at {}:{}", place.FunctionName,
                                std::filesystem::path(place.FileName).lexically_normal().native(),
                                place.Line));
    } else if (place.FunctionName != llvm::DILineInfo::BadString) {
      texts.push_back(place.FunctionName);
    } else {
      texts.push_back(formatted("{}+{:#x}", file, offset));
    }
  }
  return texts;
}

}  // namespace anywarp::compiler
