#include "compiler/gpu/lower_services.h"

namespace anywarp::compiler {
namespace {

using gpu::Message;
using gpu::Report;

void storeBlockIndex(Expr address) {
  for (uint32_t axis = 0; axis < 3; ++axis) {
    store(address + axis * sizeof(uint32_t), kBufferSpace,
          emit(address.builder(), Intrinsic::BlockIndex, {integer(address.builder(), 32, axis)}));
  }
}

/// Only the format knows how many values there are, so this takes all that there can be.
void copyValues(Expr from, Expr to, const MemoryUse& use) {
  const Expr most = integer(from.builder(), 32, sizeof(Message::values));
  const Expr rest = kFirstLocalAddress + use.localBytes - from.resized(32);
  const Expr bytes =
      use.hasCalls ? most : select(liesAt(from, gpu::kLocalBase), minimum(rest, most, true), most);
  runIf((from != 0) & (bytes > 0), [&] {
    repeat(most.like(0), [&](Expr offset) {
      store(to + offset.resized(64), kBufferSpace, load(from + offset.resized(64), kGenericSpace));
      const Expr next = offset + sizeof(uint32_t);
      return Step{next, next < bytes};
    });
  });
}

void postMessage(llvm::IRBuilderBase& ir, llvm::Instruction& call, const MemoryUse& use) {
  const auto operand = [&](unsigned index) { return Expr(ir, call.getOperand(index)); };
  const Expr number =
      update(llvm::AtomicRMWInst::Add, reportAddress(ir) + offsetof(Report, messageCount),
             kBufferSpace, integer(ir, 32, 1));
  runIf(below(number, gpu::kMostMessages), [&] {
    const Expr message =
        reportAddress(ir) + offsetof(Report, messages) + (number * sizeof(Message)).resized(64);
    store(message + offsetof(Message, service), kBufferSpace, operand(0));
    store(message + offsetof(Message, kernel), kBufferSpace,
          launchWord(ir, offsetof(gpu::LaunchHeader, kernel)));
    store(message + offsetof(Message, thread), kBufferSpace,
          emit(ir, Intrinsic::Warp) * kWarpSize + emit(ir, Intrinsic::Lane));
    storeBlockIndex(message + offsetof(Message, block));
    for (unsigned index = 0; index < std::tuple_size_v<decltype(Message::arguments)>; ++index) {
      store(message + offsetof(Message, arguments) + index * sizeof(uint64_t), kBufferSpace,
            operand(index + 1));
    }
    if (static_cast<Service>(constantOperand(call, 0)) == Service::Print) {
      copyValues(operand(2), message + offsetof(Message, values), use);
    }
  });
}

/// Cooperative groups find their grid's barrier in two of them.
Expr environmentRegister(llvm::IRBuilderBase& ir, uint32_t number) {
  if (number != 1 && number != 2) {
    return integer(ir, 64, 0);
  }
  const size_t half = number == 1 ? sizeof(uint32_t) : 0;
  return launchWord(ir, offsetof(gpu::LaunchHeader, gridBarrier) + half).resized(64);
}

Expr lowerService(llvm::IRBuilderBase& ir, llvm::Instruction& call, const MemoryUse& use,
                  ClockReader readClock) {
  switch (static_cast<Service>(constantOperand(call, 0))) {
    case Service::Print:
      if (!call.use_empty()) {
        throw Refusal("it uses the result of printf");
      }
      [[fallthrough]];
    case Service::AssertFail:
      postMessage(ir, call, use);
      return integer(ir, 64, 0);
    case Service::EnvironmentRegister:
      return environmentRegister(ir, constantOperand(call, 1));
    case Service::GridId:
      return launchWord(ir, offsetof(gpu::LaunchHeader, gridId), 64);
    case Service::Malloc:
    case Service::Free:
      throw Refusal("it calls malloc or free");
    case Service::Nanoseconds:
      return readClock(ir);
    case Service::CallRuntime:
      throw Refusal("it calls the CUDA runtime");
    default:
      throw InternalError("a service is left that an earlier pass lowers");
  }
}

}  // namespace

Expr reportAddress(llvm::IRBuilderBase& ir) {
  return launchWord(ir, offsetof(gpu::LaunchHeader, report), 64);
}

bool lowerServices(llvm::Function& kernel, const MemoryUse& use, ClockReader readClock) {
  bool prints = false;
  rewrite(kernel, [&](llvm::IRBuilderBase& ir, llvm::Instruction& call) -> std::optional<Expr> {
    switch (intrinsicOf(call).value_or(Intrinsic::Exit)) {
      case Intrinsic::Service:
        prints |= static_cast<Service>(constantOperand(call, 0)) == Service::Print;
        return lowerService(ir, call, use, readClock);
      case Intrinsic::Trap:
        reportFault(ir, static_cast<Trap>(constantOperand(call, 0)));
        return Expr();
      case Intrinsic::Sleep:
        return Expr();
      default:
        return std::nullopt;
    }
  });
  return prints;
}

void askEachLaneAlone(llvm::Function& kernel) {
  for (llvm::CallInst* call : callsTo(kernel, Intrinsic::AnyLane)) {
    call->replaceAllUsesWith(call->getOperand(0));
    call->eraseFromParent();
  }
}

void reportFault(llvm::IRBuilderBase& ir, Trap trap) {
  const Expr code = (launchWord(ir, offsetof(gpu::LaunchHeader, kernel)) << gpu::kTrapBits) +
                    (static_cast<uint32_t>(trap) + 1);
  llvm::Value* outcome = ir.CreateAtomicCmpXchg(
      pointerTo(reportAddress(ir) + offsetof(Report, fault), kBufferSpace), ir.getInt32(0),
      code.get(), llvm::Align(4), llvm::AtomicOrdering::Monotonic, llvm::AtomicOrdering::Monotonic);
  const Expr isFirst(ir, ir.CreateExtractValue(outcome, 1));
  storeBlockIndex(reportAddress(ir) + select(isFirst, integer(ir, 64, offsetof(Report, faultBlock)),
                                             offsetof(Report, laterFaultBlock)));
}

}  // namespace anywarp::compiler
