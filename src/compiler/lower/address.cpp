#include "compiler/lower/address.h"

namespace anywarp::compiler::lowering {

Space spaceOf(ptx::StateSpace space) {
  switch (space) {
    case ptx::StateSpace::Global:
      return kGlobalSpace;
    case ptx::StateSpace::Shared:
      return kSharedSpace;
    case ptx::StateSpace::Local:
      return kLocalSpace;
    case ptx::StateSpace::Const:
    case ptx::StateSpace::Param:
      return kConstantSpace;
    default:
      return kGenericSpace;
  }
}

Address::Address(Expr base, Space space) : base_(base), space_(space) {
  if (!base.type()->isPointerTy()) {
    base_ = base.resized(width());
  }
}

Address Address::operator+(int64_t bytes) const {
  Address moved = *this;
  moved.offset_ = static_cast<int64_t>(static_cast<uint64_t>(offset_) + bytes);
  return moved;
}

Address Address::operator+(Expr bytes) const { return {number() + bytes.resized(width()), space_}; }

llvm::Value* Address::pointer() const {
  llvm::IRBuilderBase& builder = base_.builder();
  if (!base_.type()->isPointerTy()) {
    return builder.CreateIntToPtr(number().get(), builder.getPtrTy(space_));
  }
  return offset_ == 0 ? base_.get()
                      : builder.CreatePtrAdd(base_.get(), integer(builder, width(), offset_).get());
}

Expr Address::number() const {
  if (!base_.type()->isPointerTy()) {
    return base_ + offset_;
  }
  llvm::IRBuilderBase& builder = base_.builder();
  return base_.with(builder.CreatePtrToInt(base_.get(), builder.getIntNTy(width()))) + offset_;
}

Address Address::in(Space space) const {
  if (space == space_) {
    return *this;
  }
  llvm::IRBuilderBase& builder = base_.builder();
  return {base_.with(builder.CreateAddrSpaceCast(pointer(), builder.getPtrTy(space))), space};
}

Expr Address::load(llvm::Type* type) const {
  llvm::LoadInst* load = base_.builder().CreateAlignedLoad(
      type, pointer(), llvm::Align(type->getScalarSizeInBits() / 8));
  if (space_ == kConstantSpace) {
    load->setMetadata(llvm::LLVMContext::MD_invariant_load,
                      llvm::MDNode::get(load->getContext(), {}));
  }
  return base_.with(load);
}

Expr Address::load(unsigned width) const { return load(base_.builder().getIntNTy(width)); }

llvm::StoreInst* Address::store(Expr value) const {
  return base_.builder().CreateAlignedStore(value.get(), pointer(), llvm::Align(value.width() / 8));
}

Expr readOnly(Expr load) {
  auto* access = llvm::cast<llvm::LoadInst>(load.get());
  access->setMetadata(kReadOnlyMetadata, llvm::MDNode::get(access->getContext(), {}));
  return load;
}

}  // namespace anywarp::compiler::lowering
