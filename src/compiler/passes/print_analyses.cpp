#include "compiler/passes/print_analyses.h"

#include "compiler/ir/matrix/product.h"
#include "compiler/passes/block_interaction.h"
#include "compiler/passes/forward_progress.h"
#include "compiler/passes/polling.h"
#include "compiler/passes/shape_guesses.h"

namespace anywarp::compiler {
namespace {

std::string textOf(const Shape& shape) {
  if (shape.isVarying()) {
    return "varying";
  }
  std::string text = shape.isUniform() ? "uniform" : formatted("groups of {}", shape.groupLanes);
  if (shape.alignment >= Shape::kZeroBase) {
    text += ", base 0";
  } else if (shape.alignment > 0) {
    text += formatted(", base aligned to {}", uint64_t{1} << shape.alignment);
  }
  if (llvm::any_of(shape.offsets, [](int64_t offset) { return offset != 0; })) {
    text += ", offsets";
    for (const int64_t offset : shape.offsets) {
      text += formatted(" {}", offset);
    }
  }
  return shape.wrap ? formatted("{}, wraps by {}", text, shape.wrap->jump) : text;
}

void printEachValue(const LoneRun& run, llvm::function_ref<std::string(llvm::Value&)> text) {
  for (llvm::Instruction& value : llvm::instructions(run.kernel)) {
    if (!value.getType()->isVoidTy()) {
      run.out << labelOf(value) << ": " << text(value) << '\n';
    }
  }
}

std::string labelsOf(const BlockOrder& order, auto&& blocks) {
  std::string text;
  for (const unsigned block : blocks) {
    text += " " + labelOf(*order.block(block));
  }
  return text;
}

void printFragment(const LoneRun& run, const MatrixProduct& product, MatrixRole role) {
  llvm::IRBuilder<> ir(run.kernel.getContext());
  for (uint32_t lane = 0; lane < kWarpSize; ++lane) {
    run.out << "ABCD"[static_cast<size_t>(role)] << " lane " << lane << ':';
    for (uint32_t element = 0; element < product.elementCount(role); ++element) {
      const auto [row, column] = product.placeOf(role, integer(ir, 32, lane), element);
      run.out << ' ' << row.constant().value() << ',' << column.constant().value();
    }
    run.out << '\n';
  }
}

}  // namespace

std::string labelOf(const llvm::Value& value) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  value.printAsOperand(stream, /*PrintType=*/false);
  return text;
}

void printSchedule(llvm::raw_ostream& out, const BlockOrder& order, const LaneSchedule& schedule) {
  for (unsigned block = 0; block < order.size(); ++block) {
    const LaneSchedule::Parked& parked = schedule.parked(block);
    out << labelOf(*order.block(block)) << ": "
        << (parked.empty() ? "none parked"
                           : "parked at" + labelsOf(order, llvm::make_first_range(parked)))
        << (schedule.joins(block) ? ", joins" : "")
        << (schedule.mayBeEmpty(block) ? ", may be empty" : "")
        << (schedule.endsInDivergentBranch(block) ? ", diverges" : "") << '\n';
  }
}

void printShapes(const LoneRun& run) {
  const LaneAnalysis analysis(run.kernel, run.pipeline.enabled("strides"));
  printEachValue(run, [&](llvm::Value& value) { return textOf(analysis.shape(&value)); });
}

void printGuesses(const LoneRun& run) {
  const LaneAnalysis analysis(run.kernel);
  const ShapeGuesses guesses(analysis);
  printEachValue(run, [&](llvm::Value& value) {
    return textOf(guesses.shape(&value)) + (guesses.isOrigin(&value) ? ", guessed here" : "");
  });
}

void printLaneSchedule(const LoneRun& run) {
  const LaneAnalysis analysis(run.kernel);
  printSchedule(run.out, analysis.order(), analysis.schedule());
}

void printLoops(const LoneRun& run) {
  const BlockOrder order(run.kernel);
  for (const llvm::Loop* loop : order.loops().getLoopsInPreorder()) {
    run.out << labelOf(*loop->getHeader()) << ": "
            << (polls(*loop, order.dominators()) ? "polls" : "does not poll")
            << (spins(*loop, order.dominators()) ? ", spins" : "") << '\n';
  }
}

void printWaits(const LoneRun& run) {
  const LaneAnalysis analysis(run.kernel);
  std::vector<Wait> waits = findWaitsAtSynchronizations(run.kernel, analysis);
  llvm::append_range(waits, findWaitsInLoops(run.kernel, analysis));
  run.out << "waits: " << waits.size() << '\n';
  for (const Wait& wait : waits) {
    run.out << labelOf(*wait.at->getParent()) << ": " << describe(*wait.at) << " needs lanes at"
            << labelsOf(analysis.order(), wait.places)
            << (wait.mayRelease ? ", which may release it" : "") << '\n';
  }
}

void printInteraction(const LoneRun& run) {
  run.out << (blocksMayInteract(run.kernel) ? "blocks may interact\n" : "blocks are independent\n");
}

void printFragments(const LoneRun& run) {
  for (const llvm::Function& function : run.pipeline.module()) {
    if (const std::optional<MatrixProduct> product = matrixProductOf(function)) {
      run.out << product->spelling() << '\n';
      for (const MatrixRole role : {MatrixRole::A, MatrixRole::B, MatrixRole::C, MatrixRole::D}) {
        printFragment(run, *product, role);
      }
    }
  }
}

}  // namespace anywarp::compiler
