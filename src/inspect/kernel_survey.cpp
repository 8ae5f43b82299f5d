#include "inspect/kernel_survey.h"

#include <algorithm>
#include <array>

#include "compilation/kernel_compiler.h"
#include "support/bytes.h"
#include "support/demangle.h"

namespace anywarp::inspect {
namespace {

constexpr uint64_t kBytesAlwaysLowered = 16 << 20;

constexpr auto kIsWordLetter = [] {
  std::array<bool, 256> table{};
  for (int letter = 0; letter < 128; ++letter) {
    table[letter] = ((letter | 0x20) >= 'a' && (letter | 0x20) <= 'z') ||
                    (letter >= '0' && letter <= '9') ||
                    std::string_view("._:%$").find(static_cast<char>(letter)) != std::string::npos;
  }
  return table;
}();

/// Instructions, directives, special registers and plain names. Not numbers, labels or C++'s names.
void addWords(std::string_view text, std::unordered_set<std::string_view>& words) {
  for (size_t at = 0; at < text.size();) {
    const size_t begin = at++;
    if (text[begin] == '/' && text.substr(at).starts_with('/')) {
      at = text.find('\n', at);
    }
    if (!kIsWordLetter[static_cast<uint8_t>(text[begin])]) {
      continue;
    }
    while (at < text.size() && kIsWordLetter[static_cast<uint8_t>(text[at])]) {
      ++at;
    }
    const std::string_view word = text.substr(begin, at - begin);
    if (word[0] == '%' || word[0] == '_') {
      if (!word.starts_with("_Z")) {
        words.insert(word.substr(0, word.find_last_not_of("0123456789") + 1));
      }
    } else if (word[0] > '9' || word[0] == '.') {
      words.insert(word);
    }
  }
}

/// Without its line, a message is the same for all kernels with one cause.
std::string causeIn(std::string_view message) {
  const auto rest = [&] { return message.substr(message.find(": ") + 2); };
  message = message.starts_with("PTX line") ? rest() : message;
  // So it is without the modifiers, if it names a whole feature.
  return std::string(message.ends_with("Build the kernel for sm_80.") && !message.starts_with('.')
                         ? rest()
                         : message);
}

}  // namespace

ModuleSurvey KernelSurveyor::survey(const DeviceModule& module) {
  image::Units units = module.read();
  const bool linked = units.size() > 1 || module.text != nullptr;
  const ptx::Program program(std::move(units));
  ModuleSurvey result{.kernels = program.kernelCount()};
  for (uint32_t kernel = 0; kernel < result.kernels; ++kernel) {
    try {
      result.target = std::max(result.target, program.signature(kernel).target);
      surveyKernel(program, kernel, linked);
    } catch (const Error& error) {
      result.failures.push_back({demangled(program.kernelName(kernel)), causeIn(error.what())});
    }
  }
  return result;
}

bool KernelSurveyor::arePassed(const Words& words) {
  const std::shared_lock lock(mutex_);
  return bytesLowered_ > kBytesAlwaysLowered &&
         std::ranges::all_of(words, [&](std::string_view word) { return passed_.contains(word); });
}

void KernelSurveyor::surveyKernel(const ptx::Program& program, uint32_t kernel, bool linked) {
  const ptx::KernelSource source = program.slice(kernel).source;
  Words words;
  for (const ptx::SourcePiece& piece : source.pieces) {
    addWords(piece.text, words);
  }
  // Linking can leave a name undefined, which no word shows.
  if (!linked && arePassed(words)) {
    return;
  }
  std::string encoded = encode(source);
  const uint64_t bytes = encoded.size();
  tryLowering(std::move(encoded));
  const std::scoped_lock lock(mutex_);
  bytesLowered_ += bytes;
  for (const std::string_view word : words) {
    if (!passed_.contains(word)) {
      passed_.insert(storage_.emplace_back(word));
    }
  }
}

}  // namespace anywarp::inspect
