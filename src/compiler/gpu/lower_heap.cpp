// The heap is a row of pieces, each with a header of one unit. malloc takes a lock, looks for room
// from where the last search ended, and merges the free pieces that it passes. free only sets a
// flag.
#include "compiler/gpu/lower_heap.h"

#include "compiler/gpu/variable.h"
#include "compiler/passes/trace_locals.h"

namespace anywarp::compiler {
namespace {

using Ordering = llvm::AtomicOrdering;

constexpr unsigned kUnitBits = 4;
constexpr uint32_t kUnitBytes = 1 << kUnitBits;
constexpr uint32_t kFirstUnit = sizeof(gpu::HeapHeader) / kUnitBytes;

/// Words of gpu::HeapHeader::state.
enum HeapWord : uint32_t {
  kLockWord,
  kRoverWord,  // the piece that the next search starts at; 0 until the first
  kFreesWord,
  // Until the count of frees changes, nothing of that many units or more can be had.
  kFailedUnitsWord,
  kFreesAtFailureWord,
};

/// Words of a piece's header. The word before an allocation has its distance from the header.
enum PieceWord : uint32_t { kUnitsWord, kIsFreeWord };

Expr readWord(Expr address) {
  const Expr value = load(address, kBufferSpace);
  llvm::cast<llvm::LoadInst>(value.get())->setAtomic(Ordering::Monotonic);
  return value;
}

void writeWord(Expr address, Expr value) {
  address.builder()
      .CreateAlignedStore(value.get(), pointerTo(address, kBufferSpace), llvm::Align(4))
      ->setAtomic(Ordering::Monotonic);
}

class Heap {
 public:
  explicit Heap(llvm::IRBuilderBase& ir)
      : ir_(ir), start_(launchWord(ir, offsetof(gpu::LaunchHeader, heap), 64)) {}

  Expr allocate(Expr bytes, Expr alignment) const {
    const Expr size = load(start_ + offsetof(gpu::HeapHeader, bytes), kBufferSpace, 64);
    const Expr end = minimum(size >> kUnitBits, INT32_MAX, false).resized(32);
    alignment = maximum(alignment, kUnitBytes, false);
    const Expr padded = maximum(bytes, 1, false) + alignment + (kUnitBytes - 1);
    const Expr mayFit =
        below(bytes, size) & below(alignment, size) & below(padded >> kUnitBits, end.resized(64));
    const Variable piece(word(0));
    runIf(mayFit & below(kFirstUnit, end),
          [&] { underLock([&] { piece.set(take((padded >> kUnitBits).resized(32), end)); }); });
    const Expr header = at(piece.get(), kUnitsWord);
    const Expr address = (header + (alignment + (kUnitBytes - 1))) & -alignment;
    runIf(piece.get() != 0,
          [&] { writeWord(address - sizeof(uint32_t), (address - header).resized(32)); });
    return select(piece.get() != 0, address, 0);
  }

  void release(Expr address) const {
    runIf(address != 0, [&] {
      const Expr header = address - readWord(address - sizeof(uint32_t)).resized(64);
      ir_.CreateFence(Ordering::Release);
      writeWord(header + kIsFreeWord * sizeof(uint32_t), word(1));
      ir_.CreateFence(Ordering::Release);
      update(llvm::AtomicRMWInst::Add, state(kFreesWord), kBufferSpace, word(1));
    });
  }

 private:
  Expr word(uint32_t value) const { return integer(ir_, 32, value); }

  Expr state(HeapWord which) const {
    return start_ + offsetof(gpu::HeapHeader, state) + which * sizeof(uint32_t);
  }

  Expr at(Expr piece, PieceWord which) const {
    return start_ + (piece.resized(64) << kUnitBits) + which * sizeof(uint32_t);
  }

  /// The lock is released inside the loop: lanes that had left it would wait for those still in it.
  void underLock(llvm::function_ref<void()> action) const {
    repeat(word(0), [&](Expr unused) {
      const Expr taken =
          update(llvm::AtomicRMWInst::Xchg, state(kLockWord), kBufferSpace, word(1)) == 0;
      runIf(taken, [&] {
        ir_.CreateFence(Ordering::Acquire);
        action();
        ir_.CreateFence(Ordering::AcquireRelease);
        writeWord(state(kLockWord), word(0));
      });
      return Step{unused, ~taken};
    });
  }

  void describe(Expr piece, Expr units, bool isFree) const {
    writeWord(at(piece, kUnitsWord), units);
    writeWord(at(piece, kIsFreeWord), word(isFree ? 1 : 0));
  }

  /// Gives a piece of that many units, or 0.
  Expr take(Expr units, Expr end) const {
    runIf(readWord(state(kRoverWord)) == 0, [&] {
      describe(word(kFirstUnit), end - kFirstUnit, true);
      writeWord(state(kRoverWord), word(kFirstUnit));
    });
    const Expr frees = readWord(state(kFreesWord));
    ir_.CreateFence(Ordering::Acquire);
    const Expr failed = readWord(state(kFailedUnitsWord));
    const Expr isHopeless =
        (failed != 0) & ~below(units, failed) & (frees == readWord(state(kFreesAtFailureWord)));
    const Variable found(word(0));
    runIf(~isHopeless, [&] {
      found.set(search(units, end));
      runIf(found.get() == 0, [&] {
        writeWord(state(kFailedUnitsWord), units);
        writeWord(state(kFreesAtFailureWord), frees);
      });
    });
    return found.get();
  }

  /// It goes from the rover to the end, and then over the whole heap.
  Expr search(Expr units, Expr end) const {
    const Variable found(word(0));
    const Variable ends(word(0));
    const Expr next = repeat(readWord(state(kRoverWord)), [&](Expr piece) {
      const Variable length(readWord(at(piece, kUnitsWord)));
      runIf(readWord(at(piece, kIsFreeWord)) != 0, [&] {
        length.set(mergeFrom(piece, length.get(), end));
        runIf(~below(length.get(), units), [&] {
          runIf(length.get() != units,
                [&] { describe(piece + units, length.get() - units, true); });
          describe(piece, units, false);
          length.set(units);
          found.set(piece);
        });
      });
      const Expr after = piece + length.get();
      ends.set(ends.get() + (after == end).resized(32));
      return Step{select(after == end, kFirstUnit, after), (found.get() == 0) & (ends.get() < 2)};
    });
    writeWord(state(kRoverWord), next);
    return found.get();
  }

  /// Adds the free pieces that follow a free one to it, and gives its length.
  Expr mergeFrom(Expr piece, Expr length, Expr end) const {
    const Expr merged = repeat(length, [&](Expr sofar) {
      const Expr neighbour = minimum(piece + sofar, end - 1, false);
      const Expr joins = (piece + sofar != end) & (readWord(at(neighbour, kIsFreeWord)) != 0);
      return Step{sofar + select(joins, readWord(at(neighbour, kUnitsWord)), 0), joins};
    });
    writeWord(at(piece, kUnitsWord), merged);
    return merged;
  }

  llvm::IRBuilderBase& ir_;
  Expr start_;
};

std::optional<Expr> lowerHeapService(llvm::IRBuilderBase& ir, llvm::Instruction& call) {
  if (intrinsicOf(call) != Intrinsic::Service) {
    return std::nullopt;
  }
  const Exprs operands = operandsOf(ir, call);
  switch (static_cast<Service>(constantOperand(call, 0))) {
    case Service::Malloc:
      return Heap(ir).allocate(operands[1], operands[2]);
    case Service::Free:
      Heap(ir).release(operands[1]);
      return integer(ir, 64, 0);
    default:
      return std::nullopt;
  }
}

}  // namespace

void lowerHeap(llvm::Function& function) {
  if (rewrite(function, lowerHeapService)) {
    promoteVariables(function);
  }
}

}  // namespace anywarp::compiler
