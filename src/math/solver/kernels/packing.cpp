#include "math/solver/kernels/packing.h"

#include <deque>

#include "math/kernels/launch.h"
#include "math/kernels/scratch.h"
#include "math/solver/call_operands.h"
#include "math/solver/kernels/parameters.h"

namespace anywarp::math {
namespace {

// NOLINTNEXTLINE(modernize-avoid-c-arrays)
constexpr char kPackingPtx[]{
#embed "solver/packing.ptx" suffix(, 0)
};

/// One operand of all the calls.
class PackedOperand {
 public:
  PackedOperand(const Stream& stream, const CallOperand& form, std::vector<Address> members)
      : stream_(stream),
        form_(form),
        members_(std::move(members)),
        packed_(packedLike(form.place)),
        room_(stream, bytesOfMember() * std::ssize(members_)) {
    packed_.data = room_.address();
  }

  /// Of the first member.
  const Matrix& packed() const { return packed_; }

  void pack() const {
    if (form_.use != CallOperand::Use::Info) {
      move(/*unpacks=*/false);
    }
  }
  void unpack() const {
    if (form_.use != CallOperand::Use::Read) {
      move(/*unpacks=*/true);
    }
  }

 private:
  /// A matrix's columns are aligned for the widest loads, and vectors have no gaps between them.
  static Matrix packedLike(Matrix place) {
    place.leading = place.columns > 1 ? piecesOf(place.rows, 4) * 4 : place.rows;
    return place;
  }

  int64_t bytesOfMember() const { return packed_.leading * packed_.columns * sizeOf(packed_.type); }

  void move(bool unpacks) const {
    constexpr int64_t kMost = PackingParameters::kMostMembers;
    const int64_t words = sizeOf(packed_.type) / sizeof(uint32_t);
    for (int64_t first = 0; first < std::ssize(members_); first += kMost) {
      const int64_t count = std::min(kMost, std::ssize(members_) - first);
      PackingParameters given{.packed = packed_.data + first * bytesOfMember(),
                              .leading = form_.place.leading * words,
                              .packedLeading = static_cast<int>(packed_.leading * words),
                              .rows = static_cast<int>(packed_.rows * words),
                              .columns = static_cast<int>(packed_.columns),
                              .unpacks = unpacks};
      std::copy_n(members_.begin() + first, count, given.members);
      launch(stream_, {kPackingPtx, "moveMembers", Type::I32},
             {piecesOf(packed_.size() * words, kBlockThreads), count}, given);
    }
  }

  Stream stream_;
  CallOperand form_;
  std::vector<Address> members_;
  Matrix packed_;
  Scratch room_;
};

}  // namespace

bool launchAsBatch(const Stream& stream, std::span<const SolverCall> calls) {
  // The last call still has its `info`, where an earlier one may have lost it.
  const CallOperands form = CallOperands::of(calls.back()).value();
  std::vector<std::vector<Address>> members(form.all.size());
  for (const SolverCall& call : calls) {
    const CallOperands own = CallOperands::of(call).value();
    for (size_t index = 0; index < members.size(); ++index) {
      members[index].push_back(own.all[index].place.data);
    }
  }
  std::deque<PackedOperand> operands;
  try {
    std::vector<Matrix> places;
    for (size_t index = 0; index < members.size(); ++index) {
      operands.emplace_back(stream, form.all[index], std::move(members[index])).pack();
      places.push_back(operands.back().packed());
    }
    std::visit([&](const auto& batch) { dispatch(stream, batch); },
               withOperands(calls.back(), places, std::ssize(calls)));
  } catch (const Error& error) {
    if (error.status() == Status::OutOfMemory) {
      return false;
    }
    throw;
  }
  std::ranges::for_each(operands, &PackedOperand::unpack);
  return true;
}

}  // namespace anywarp::math
