#include "compiler/ir/thread_ir.h"

#include <array>
#include <string_view>

namespace anywarp::compiler {
namespace {

enum class Effect {
  None,    // depends only on the thread and the operands
  Lanes,   // depends on other lanes, and touches no memory
  Hint,    // must stay, but changes nothing
  Memory,  // orders or touches any memory
  Ends,
};

struct IntrinsicInfo {
  Intrinsic intrinsic;
  const char* name;
  std::string_view signature;  // the result and then the operands, as typeOf() spells them
  Effect effect;
};

constexpr std::array kIntrinsics = std::to_array<IntrinsicInfo>({
    {Intrinsic::ThreadIndex, "thread.index", "ik", Effect::None},
    {Intrinsic::BlockSize, "block.size", "ik", Effect::None},
    {Intrinsic::BlockIndex, "block.index", "ik", Effect::None},
    {Intrinsic::GridSize, "grid.size", "ik", Effect::None},
    {Intrinsic::Lane, "lane", "i", Effect::None},
    {Intrinsic::Warp, "warp", "i", Effect::None},
    {Intrinsic::Multiprocessor, "multiprocessor", "i", Effect::None},
    {Intrinsic::DynamicSharedBytes, "dynamic.shared.bytes", "i", Effect::None},
    {Intrinsic::Cluster, "cluster", "ik", Effect::None},
    {Intrinsic::Parameters, "parameters", "C", Effect::None},
    {Intrinsic::Variable, "variable", "Gk", Effect::None},
    {Intrinsic::IsShared, "is.shared", "bP", Effect::None},
    {Intrinsic::IsLocal, "is.local", "bP", Effect::None},
    {Intrinsic::Barrier, "barrier", "viiK", Effect::Memory},
    {Intrinsic::BarrierArrive, "barrier.arrive", "viiK", Effect::Memory},
    {Intrinsic::BarrierVote, "barrier.vote", "iiiKb", Effect::Memory},
    {Intrinsic::WarpSync, "warp.sync", "vi", Effect::Memory},
    {Intrinsic::Shuffle, "shuffle", "iiii", Effect::Lanes},
    {Intrinsic::Ballot, "ballot", "iib", Effect::Lanes},
    {Intrinsic::MatchAny, "match.any", "iil", Effect::Lanes},
    {Intrinsic::ReduceAdd, "reduce.add", "iii", Effect::Lanes},
    {Intrinsic::ReduceMinSigned, "reduce.smin", "iii", Effect::Lanes},
    {Intrinsic::ReduceMinUnsigned, "reduce.umin", "iii", Effect::Lanes},
    {Intrinsic::ReduceMaxSigned, "reduce.smax", "iii", Effect::Lanes},
    {Intrinsic::ReduceMaxUnsigned, "reduce.umax", "iii", Effect::Lanes},
    {Intrinsic::ReduceAnd, "reduce.and", "iii", Effect::Lanes},
    {Intrinsic::ReduceOr, "reduce.or", "iii", Effect::Lanes},
    {Intrinsic::ReduceXor, "reduce.xor", "iii", Effect::Lanes},
    {Intrinsic::ActiveMask, "active.mask", "i", Effect::Lanes},
    {Intrinsic::Sleep, "sleep", "v", Effect::Memory},
    {Intrinsic::Yield, "yield", "vk", Effect::Memory},
    {Intrinsic::Service, "service", "lkllllll", Effect::Memory},
    {Intrinsic::Exit, "exit", "v", Effect::Ends},
    {Intrinsic::Trap, "trap", "vk", Effect::Ends},
    {Intrinsic::DeviceValue, "device.value", "lk", Effect::None},
    {Intrinsic::LocalBase, "local.base", "li", Effect::None},
    {Intrinsic::LaneConstant, "lane.constant", "lllllllllllllllllllllllllllllllll", Effect::None},
    {Intrinsic::GroupFirst, "group.first", "lli", Effect::Lanes},
    {Intrinsic::AnyLane, "any.lane", "bb", Effect::Lanes},
    {Intrinsic::Prefetch, "prefetch", "vl", Effect::Hint},
    {Intrinsic::Suspend, "suspend", "vk", Effect::Memory},
});

constexpr bool tableFollowsEnum() {
  for (size_t i = 0; i < kIntrinsics.size(); ++i) {
    if (static_cast<size_t>(kIntrinsics[i].intrinsic) != i) {
      return false;
    }
  }
  return true;
}
static_assert(tableFollowsEnum());

constexpr llvm::StringLiteral kNamePrefix = "anywarp.";

llvm::Type* typeOf(char letter, llvm::IRBuilderBase& builder) {
  switch (letter) {
    case 'v':
      return builder.getVoidTy();
    case 'b':
    case 'K':  // a constant
      return builder.getInt1Ty();
    case 'i':
    case 'k':  // a constant
      return builder.getInt32Ty();
    case 'l':
      return builder.getInt64Ty();
    case 'P':
      return builder.getPtrTy(kGenericSpace);
    case 'G':
      return builder.getPtrTy(kGlobalSpace);
    case 'C':
      return builder.getPtrTy(kConstantSpace);
    default:
      throw InternalError("unknown letter in an intrinsic's signature");
  }
}

void describeEffect(llvm::Function& function, Effect effect) {
  function.setDoesNotThrow();
  if (effect == Effect::None) {
    function.setDoesNotAccessMemory();
    function.setSpeculatable();
  } else {
    function.setConvergent();
    function.addFnAttr(llvm::Attribute::NoMerge);
  }
  if (effect == Effect::Lanes || effect == Effect::Hint) {
    // Not memory(none), or equal calls under different masks would be merged.
    function.setOnlyAccessesInaccessibleMemory();
  }
  function.addFnAttr(effect == Effect::Ends ? llvm::Attribute::NoReturn
                                            : llvm::Attribute::WillReturn);
}

const IntrinsicInfo& infoOf(Intrinsic intrinsic) {
  return kIntrinsics[static_cast<size_t>(intrinsic)];
}

std::optional<Intrinsic> intrinsicNamed(llvm::StringRef name) {
  static const llvm::StringMap<Intrinsic> byName = [] {
    llvm::StringMap<Intrinsic> map;
    for (const IntrinsicInfo& info : kIntrinsics) {
      map[(kNamePrefix + info.name).str()] = info.intrinsic;
    }
    return map;
  }();
  const auto found = byName.find(name);
  return found != byName.end() ? std::optional(found->second) : std::nullopt;
}

llvm::Function* declare(llvm::Module& module, Intrinsic intrinsic) {
  const std::string name = (kNamePrefix + infoOf(intrinsic).name).str();
  if (llvm::Function* known = module.getFunction(name)) {
    return known;
  }
  auto* function = llvm::Function::Create(signatureOf(intrinsic, module.getContext()),
                                          llvm::Function::ExternalLinkage, name, module);
  describeEffect(*function, infoOf(intrinsic).effect);
  return function;
}

}  // namespace

llvm::FunctionType* signatureOf(Intrinsic intrinsic, llvm::LLVMContext& context) {
  llvm::IRBuilder<> builder(context);
  const std::string_view signature = infoOf(intrinsic).signature;
  llvm::SmallVector<llvm::Type*> operands;
  for (const char letter : signature.substr(1)) {
    operands.push_back(typeOf(letter, builder));
  }
  return llvm::FunctionType::get(typeOf(signature[0], builder), operands, false);
}

bool takesConstant(Intrinsic intrinsic, unsigned operand) {
  const char letter = infoOf(intrinsic).signature.at(operand + 1);
  return letter == 'k' || letter == 'K';
}

void describeIntrinsics(llvm::Module& module) {
  for (llvm::Function& function : module) {
    if (const std::optional<Intrinsic> intrinsic = intrinsicNamed(function.getName())) {
      describeEffect(function, infoOf(*intrinsic).effect);
    }
  }
}

llvm::CallInst* callIntrinsic(llvm::IRBuilderBase& builder, Intrinsic intrinsic,
                              llvm::ArrayRef<llvm::Value*> arguments) {
  return builder.CreateCall(declare(*builder.GetInsertBlock()->getModule(), intrinsic), arguments);
}

llvm::CallInst* callService(llvm::IRBuilderBase& builder, Service service,
                            llvm::ArrayRef<llvm::Value*> arguments) {
  require(arguments.size() <= kServiceArguments, "a service's arguments fit");
  llvm::SmallVector<llvm::Value*> operands{builder.getInt32(static_cast<uint32_t>(service))};
  operands.append(arguments.begin(), arguments.end());
  operands.resize(1 + kServiceArguments, builder.getInt64(0));
  return callIntrinsic(builder, Intrinsic::Service, operands);
}

std::optional<Intrinsic> intrinsicOf(const llvm::Value& value) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&value);
  const llvm::Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
  if (callee == nullptr || callee->isIntrinsic()) {
    return std::nullopt;
  }
  return intrinsicNamed(callee->getName());
}

llvm::SmallVector<llvm::CallInst*> callsTo(llvm::Function& function, Intrinsic intrinsic) {
  llvm::SmallVector<llvm::CallInst*> calls;
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    if (intrinsicOf(instruction) == intrinsic) {
      calls.push_back(llvm::cast<llvm::CallInst>(&instruction));
    }
  }
  return calls;
}

uint32_t constantOperand(const llvm::Instruction& call, unsigned index) {
  const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(call.getOperand(index));
  require(constant != nullptr, "an intrinsic's constant operand is constant");
  return constant->getZExtValue();
}

bool isBarrier(Intrinsic intrinsic) {
  return intrinsic >= Intrinsic::Barrier && intrinsic <= Intrinsic::BarrierVote;
}

bool takesMembers(Intrinsic intrinsic) {
  return intrinsic >= Intrinsic::WarpSync && intrinsic <= Intrinsic::ReduceXor;
}

}  // namespace anywarp::compiler
