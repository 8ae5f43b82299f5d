#include "ptx/program.h"

#include <algorithm>

#include "ptx/linker.h"
#include "ptx/parser.h"
#include "ptx/slicer.h"

namespace anywarp::ptx {
namespace {

using Numbers = std::unordered_map<std::string_view, uint32_t>;

/// Of the symbols that share a name, the exported one is found, or else the first.
void publish(Numbers& numbers, const Symbol& symbol, uint32_t number) {
  if (!numbers.emplace(symbol.name, number).second && symbol.linkage != Linkage::Internal) {
    numbers[symbol.name] = number;
  }
}

std::optional<uint32_t> find(const Numbers& numbers, std::string_view name) {
  const auto found = numbers.find(name);
  return found != numbers.end() ? std::optional(found->second) : std::nullopt;
}

}  // namespace

struct Program::Index {
  explicit Index(std::vector<std::string> texts) : units(std::move(texts)), slicer(units) {
    for (const Symbol* symbol : units.symbols()) {
      if (symbol->kind == Symbol::Kind::Kernel && symbol->defined) {
        publish(kernelNumbers, *symbol, kernels.size());
        kernels.push_back(symbol);
      } else if (symbol->isAllocated()) {
        publish(variableNumbers, *symbol, symbol->id);
      }
    }
  }

  LinkedUnits units;
  Slicer slicer;
  std::vector<const Symbol*> kernels;
  Numbers kernelNumbers;
  Numbers variableNumbers;
};

Program::Program(std::vector<std::string> units)
    : index_(std::make_unique<Index>(std::move(units))) {}

Program::~Program() = default;

uint32_t Program::kernelCount() const { return index_->kernels.size(); }

std::string_view Program::kernelName(uint32_t kernel) const {
  return index_->kernels.at(kernel)->name;
}

std::optional<uint32_t> Program::findKernel(std::string_view name) const {
  return find(index_->kernelNumbers, name);
}

std::optional<uint32_t> Program::kernelAt(uint64_t address) const {
  const auto found = std::ranges::find(index_->kernels, address, &Symbol::id);
  if (found == index_->kernels.end()) {
    return std::nullopt;
  }
  return found - index_->kernels.begin();
}

KernelSignature Program::signature(uint32_t kernel) const {
  const Symbol& symbol = *index_->kernels.at(kernel);
  Lexer lexer = index_->units.lexerAt(symbol);
  const Function header = parseFunctionHeader(lexer);
  const std::vector<uint32_t> offsets = parameterOffsets(header);

  KernelSignature signature{.parameterBytes = offsets.back(),
                            .requiredBlockSize = header.requiredThreads,
                            .target = index_->units.targetOf(symbol),
                            .requiredCluster = header.clusterBlocks,
                            .maxClusterBlocks = header.maxClusterBlocks,
                            .needsCluster = header.needsCluster,
                            .gridCountsClusters = header.gridCountsClusters};
  for (size_t i = 0; i + 1 < offsets.size(); ++i) {
    signature.parameters.push_back(
        {offsets[i], static_cast<uint32_t>(header.signature.parameters[i].bytes())});
  }
  signature.maxThreads = header.maxThreads.empty() ? 0 : 1;
  for (const uint64_t extent : header.maxThreads) {
    signature.maxThreads = std::min<uint64_t>(signature.maxThreads * extent, UINT32_MAX);
  }
  return signature;
}

KernelSlice Program::slice(uint32_t kernel) const {
  return index_->slicer.slice(*index_->kernels.at(kernel));
}

std::span<const ProgramVariable> Program::variables() const { return index_->units.variables(); }

std::optional<uint32_t> Program::findVariable(std::string_view name) const {
  return find(index_->variableNumbers, name);
}

}  // namespace anywarp::ptx
