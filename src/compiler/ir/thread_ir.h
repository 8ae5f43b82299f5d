// Thread IR: LLVM IR for one CUDA thread, plus the intrinsics below and the matrix operations
// (matrix/product.h and matrix/row_load.h).
//
// - Every value is a scalar: i1 to i64, half, float, double or a pointer. Structs of scalars carry
//   the results of calls and cmpxchg. i128 appears only on its way to or from an atomic access.
// - No operand makes an instruction trap or yield poison, as vector code also runs inactive lanes.
//   A divisor is never 0, nor -1 under the least integer; a shift count is in range.
// - Nothing needs a library call on x86-64-v3: no frem, bfloat, double to half, or memcpy.
// - There are no global variables. Shared variables are constant offsets, local ones are allocas in
//   the entry block, and the others come from Intrinsic::Variable.
// - Calls are direct. A function pointer is an integer id, and an indirect call is a switch.
// - An access that other threads may race with (volatile, relaxed, acquire ...) is atomic, with
//   SyncScope::SingleThread if its scope is the block. A weak load that sees other blocks' stores
//   all the same (.cg) is volatile in LLVM's sense, until markPolledLoads().
// - The kernel is `void ()` and the only function with external linkage. Every function is
//   convergent and null_pointer_is_valid.
#pragma once

#include <optional>

#include "compiler/ir/llvm.h"
#include "protocol/checks.h"
#include "protocol/cluster.h"
#include "protocol/services.h"

namespace anywarp::compiler {

/// Address spaces. Shared pointers are 32-bit offsets into the block's memory, or into the
/// cluster's (protocol/cluster.h); the rest have 64 bits. addrspacecast converts to and from
/// Generic.
enum Space : unsigned {
  kGenericSpace = 0,
  kGlobalSpace = 1,
  kSharedSpace = 3,
  kConstantSpace = 4,  // .const, and the kernel's parameters
  kLocalSpace = 5,
};

inline constexpr const char* kThreadDataLayout = "e-p3:32:32-i64:64-i128:128-n8:16:32:64-A5";

/// An `axis`, `property`, `slot`, `period`, `service` or `trap` operand is a constant. `members` is
/// a mask of lanes.
enum class Intrinsic {
  ThreadIndex,         // i32 (i32 axis)
  BlockSize,           // i32 (i32 axis)
  BlockIndex,          // i32 (i32 axis)
  GridSize,            // i32 (i32 axis)
  Lane,                // i32 ()
  Warp,                // i32 (): the warp's index in its block
  Multiprocessor,      // i32 ()
  DynamicSharedBytes,  // i32 ()
  Cluster,             // i32 (i32 property): a ClusterProperty
  Parameters,          // ptr(Constant) ()
  Variable,            // ptr(Global) (i32 slot)
  IsShared,            // i1 (ptr): with cluster addresses, of any block of the cluster
  IsLocal,             // i1 (ptr)

  // `count` threads complete a barrier; the constant 0 means all that have not exited.
  // `aligned`, a constant, promises that a warp's lanes arrive together.
  // An `id` is below 16, or the constant kClusterBarrier.
  Barrier,        // void (i32 id, i32 count, i1 aligned)
  BarrierArrive,  // void (i32 id, i32 count, i1 aligned): does not wait
  BarrierVote,    // i32 (i32 id, i32 count, i1 aligned, i1 predicate): how many set the predicate

  WarpSync,   // void (i32 members)
  Shuffle,    // i32 (i32 members, i32 value, i32 lane), with lane below 32
  Ballot,     // i32 (i32 members, i1 predicate): only members that have not exited count
  MatchAny,   // i32 (i32 members, i64 value)
  ReduceAdd,  // i32 (i32 members, i32 value), as are the following
  ReduceMinSigned,
  ReduceMinUnsigned,
  ReduceMaxSigned,
  ReduceMaxUnsigned,
  ReduceAnd,
  ReduceOr,
  ReduceXor,
  ActiveMask,  // i32 ()

  Sleep,    // void (): nanosleep, or a failed wait; a loop that holds it is waiting for others
  Yield,    // void (i32 period): others get a turn, once in so many; only passes insert it
  Service,  // i64 (i32 service, i64 x kServiceArguments)
  Exit,     // void (): ends the thread, and does not return
  Trap,     // void (i32 trap): ends the kernel, and does not return

  // Only passes and back ends insert these.
  DeviceValue,   // i64 (i32 key): a constant of the block, whose key the back end defines
  LocalBase,     // i64 (i32 bytes): the warp's local memory for this call of the function
  LaneConstant,  // i64 (i64 x kWarpSize): the running lane's operand, all of which are constants
  GroupFirst,    // i64 (i64 value, i32 lanes): the value in the first lane of each run of `lanes`
  AnyLane,       // i1 (i1): whether it holds in any active lane
  Prefetch,      // void (i64 address): global memory that will be wanted soon
  Suspend,       // void (i32 reason): the warp gives control back, and later resumes here
};

llvm::FunctionType* signatureOf(Intrinsic intrinsic, llvm::LLVMContext& context);
bool takesConstant(Intrinsic intrinsic, unsigned operand);

/// Gives the intrinsics their attributes, in a module that was read from text.
void describeIntrinsics(llvm::Module& module);

llvm::CallInst* callIntrinsic(llvm::IRBuilderBase& builder, Intrinsic intrinsic,
                              llvm::ArrayRef<llvm::Value*> arguments = {});

/// Calls a service, filling the arguments that it does not take with zeros.
llvm::CallInst* callService(llvm::IRBuilderBase& builder, Service service,
                            llvm::ArrayRef<llvm::Value*> arguments = {});

/// Which intrinsic `value` calls, if any.
std::optional<Intrinsic> intrinsicOf(const llvm::Value& value);

/// The calls to `intrinsic` in `function`.
llvm::SmallVector<llvm::CallInst*> callsTo(llvm::Function& function, Intrinsic intrinsic);

/// An operand that the intrinsic's signature makes a constant.
uint32_t constantOperand(const llvm::Instruction& call, unsigned index);

bool isBarrier(Intrinsic intrinsic);

/// Whether its first operand is a mask of the lanes that take part.
bool takesMembers(Intrinsic intrinsic);

/// An operation that some targets do natively is a call to an internal function whose name starts
/// with this, such as "anywarp.op.rsqrt.approx.f32". Its body is the portable meaning. A back end
/// may replace the calls. The rest is the PTX spelling, without .ftz and .sat: callers apply those.
inline constexpr const char* kOperationPrefix = "anywarp.op.";

/// The attribute of a declaration that a back end has added, for an instruction or input of its
/// own.
inline constexpr const char* kTargetCall = "anywarp.target";

/// Metadata that lowering adds for checks: on the alloca of a .local variable, and on a volatile
/// access.
inline constexpr const char* kVariableMetadata = "anywarp.variable";
inline constexpr const char* kVolatileMetadata = "anywarp.volatile";
/// On an element of a weak vector access, with the vector's size and the element's offset.
inline constexpr const char* kElementMetadata = "anywarp.element";
/// On a load of global memory that nothing writes while the kernel runs, such as ld.global.nc.
inline constexpr const char* kReadOnlyMetadata = "anywarp.readonly";

/// What a kernel will be used for, beside running it.
enum class Scrutiny {
  None,
  Debugger,  // instructions get their source lines, if the PTX has them
  Checks,    // they always get lines; shared variables lie apart; all accesses are the program's
};

/// A kernel with all that it calls.
struct ThreadModule {
  std::unique_ptr<llvm::Module> module;
  llvm::Function* kernel = nullptr;
  uint32_t staticSharedBytes = 0;  // as the program knows them
  bool onlyFlushes = false;        // some instructions flush subnormals, and none needs them
  std::vector<SharedVariable> sharedVariables;
  uint32_t dynamicSharedOffset = 0;  // beyond staticSharedBytes only for checks
  bool clusterAddresses = false;
  bool ordersForSystem = false;  // some access or fence has the scope .sys
};

}  // namespace anywarp::compiler
