#include "inspect/static_runtime.h"

#include <algorithm>
#include <cstring>

#include "inspect/replacements.h"
#include "loader/runtime_linkage.h"
#include "loader/stripped/search.h"
#include "support/file.h"
#include "support/variables.h"

namespace anywarp::inspect {
namespace {

std::optional<loader::StrippedRuntime> strippedRuntimeIn(const Binary& file) {
  const auto variable = [](std::string_view name) {
    return variableText(std::string(name).c_str()).value_or("");
  };
  return loader::findStrippedRuntime(file.elf(), std::filesystem::absolute(file.path()).native(),
                                     {installationFolder() + "/", variable});
}

}  // namespace

std::optional<StaticRuntime> staticRuntimeOf(const Binary& file) {
  StaticRuntime runtime;
  const loader::SymbolTable table = file.elf().symbols(SHT_SYMTAB);
  size_t version = loader::staticRuntimeVersion(table);
  if (version < loader::kRuntimeVersions.size()) {
    for (const Elf64_Sym& symbol : table.symbols) {
      if (loader::isFunction(symbol) && loader::hasRuntimeName(table.nameOf(symbol))) {
        runtime.functions[symbol.st_value] = table.nameOf(symbol);
      }
    }
  } else if (const std::optional<loader::StrippedRuntime> found = strippedRuntimeIn(file)) {
    version = found->version();
    runtime.stripped = true;
    found->facts.forEachFunction([&](std::string_view name, uint64_t offset) {
      runtime.functions[found->address + offset] = name;
    });
  }
  if (version == loader::kRuntimeVersions.size()) {
    return std::nullopt;
  }
  runtime.library = loader::kRuntimeVersions[version].library;
  // Those outside the ones that we know are the program's own.
  const Binary* ours = replacementOf(runtime.library);
  const auto isUnknown = [&](const auto& function) {
    return ours == nullptr || supportIn(*ours, function.second) == Support::Absent;
  };
  auto& functions = runtime.functions;
  functions.erase(functions.begin(), std::ranges::find_if_not(functions, isUnknown));
  while (!functions.empty() && isUnknown(*functions.rbegin())) {
    functions.erase(std::prev(functions.end()));
  }
  return runtime;
}

bool holdsIrreplaceableRuntime(const Binary& file) {
  return loader::imports(file.elf(), "dlopen") && loader::holdsUnnamedRuntime(file.elf()) &&
         !staticRuntimeOf(file);
}

std::set<std::string> functionsCalled(const Binary& file, const StaticRuntime& runtime) {
  constexpr std::string_view kCallOrJump = "\xe8\xe9";
  constexpr size_t kCallBytes = 5;
  std::set<std::string> called;
  if (runtime.functions.empty()) {
    return called;
  }
  const uint64_t first = runtime.functions.begin()->first;
  const uint64_t last = runtime.functions.rbegin()->first;
  const auto isInRuntime = [&](uint64_t address) { return address >= first && address <= last; };
  const Elf64_Shdr* section = file.elf().sectionNamed(".text");
  const std::string_view code = file.elf().bytesOf(section);
  for (size_t at = code.find_first_of(kCallOrJump);
       at < code.size() && at + kCallBytes <= code.size();
       at = code.find_first_of(kCallOrJump, at + 1)) {
    int32_t distance = 0;
    std::memcpy(&distance, &code[at + 1], sizeof distance);
    const uint64_t caller = section->sh_addr + at;
    const uint64_t callee = caller + kCallBytes + distance;
    if (isInRuntime(callee) && !isInRuntime(caller) && runtime.functions.contains(callee)) {
      called.insert(runtime.functions.at(callee));
    }
  }
  return called;
}

}  // namespace anywarp::inspect
