// A block takes some groups of elements into shared memory, and transforms each by Stockham's
// algorithm again, with radices of 4 and of primes.
#include "math/fft/kernels/parameters.h"
#include "math/kernels/elements.cuh"

namespace anywarp::math {
namespace {

using Pass = FourierPassParameters;

/// So many parts of a whole turn, clockwise for a forward transform.
template <typename R>
ANYWARP_LANES Complex<R> turnOf(int64_t parts, int64_t whole, bool forward) {
  const R halves = static_cast<R>(2 * (2 * parts > whole ? parts - whole : parts)) / whole;
  Complex<R> turn;
  if constexpr (std::is_same_v<R, float>) {
    sincospif(halves, &turn.imaginary, &turn.real);
  } else {
    sincospi(halves, &turn.imaginary, &turn.real);
  }
  return conjugateWhen(forward, turn);
}

template <typename R>
class BlockPass {
 public:
  using T = Complex<R>;

  struct Group {
    int64_t from;  // the offsets of its line
    int64_t to;
    int64_t first;  // the index of its first element
  };

  struct Shared {
    Uninitialized<T, 2 * Pass::kElementsInBlock> elements;
    Uninitialized<T, Pass::kLongestRadix> turns;
    Group groups[kBlockThreads];
  };

  ANYWARP_LANES BlockPass(const Pass& given, Shared& shared)
      : given_(given),
        shared_(shared),
        apart_(given.length / given.radix),
        groups_(min(given.lines * apart_ - int64_t{blockIdx.x} * given.groups,
                    int64_t{given.groups})) {}

  ANYWARP_LANES void run() const {
    prepare();
    T* from = &shared_.elements[0];
    T* to = &shared_.elements[Pass::kElementsInBlock];
    forEach(apart_ == 1,
            [&](int group, int index) { from[at(group, index)] = read(group, index); });
#pragma unroll 1
    for (int done = 1, prime = 2; done < given_.radix;) {
      const int rest = given_.radix / done;
      if (rest % prime != 0) {
        ++prime;
        continue;
      }
      const int radix = rest % 4 == 0 ? 4 : prime;
      radix == 4 ? stepByFour(from, to, done) : stepByPrime(from, to, done, radix);
      done *= radix;
      T* const filled = to;
      to = from;
      from = filled;
    }
    forEach(given_.done == 1,
            [&](int group, int index) { write(group, index, from[at(group, index)]); });
  }

 private:
  /// An odd pitch spreads the groups over the banks.
  ANYWARP_LANES int at(int group, int index) const { return group * (given_.radix | 1) + index; }

  ANYWARP_LANES void prepare() const {
#pragma unroll 1
    for (int index = threadIdx.x; index < given_.radix; index += kBlockThreads) {
      shared_.turns[index] = turnOf<R>(index, given_.radix, given_.forward);
    }
    if (threadIdx.x < groups_) {
      const uint64_t number = int64_t{blockIdx.x} * given_.groups + threadIdx.x;
      const uint64_t outer = number / given_.innerLines;
      uint64_t line = outer / apart_ * given_.innerLines + number % given_.innerLines;
      Group group{0, 0, static_cast<int64_t>(outer % apart_)};
#pragma unroll
      for (int axis = 2; axis >= 0; --axis) {
        const uint64_t rest = axis == 0 ? 0 : line / given_.sides[axis];
        const int64_t place = line - rest * given_.sides[axis];
        group.from += place * given_.from.steps[axis];
        group.to += place * given_.to.steps[axis];
        line = rest;
      }
      shared_.groups[threadIdx.x] = group;
    }
    __syncthreads();
  }

  /// Neighbouring threads get neighbours in memory: of one group, if its elements lie together.
  template <typename Visit>
  ANYWARP_LANES void forEach(bool lieTogether, const Visit& visit) const {
    const bool alongGroups = lieTogether && given_.innerLines == 1;
    const unsigned inner = alongGroups ? given_.radix : groups_;
    const unsigned count = groups_ * given_.radix;
#pragma unroll 1
    for (unsigned number = threadIdx.x; number < count; number += kBlockThreads) {
      visit(alongGroups ? number / inner : number % inner,
            alongGroups ? number % inner : number / inner);
    }
    __syncthreads();
  }

  ANYWARP_LANES T chirpAt(int64_t index) const {
    const uint64_t whole = 2 * given_.signalLength;
    return turnOf<R>(static_cast<uint64_t>(index * index) % whole, whole, given_.signalForward);
  }

  ANYWARP_LANES T read(int number, int own) const {
    const Group& group = shared_.groups[number];
    const int64_t index = group.first + own * apart_;
    const bool isMirror = given_.reading == Pass::Reading::Mirrored && index >= given_.from.length;
    const int64_t stored = isMirror ? given_.signalLength - index : index;
    const bool isChirp = given_.reading == Pass::Reading::Chirp;
    const int64_t distance = isChirp ? min(index, given_.length - index) : index;
    T value{isChirp && distance < given_.signalLength ? R{1} : 0};
    if (!isChirp && stored < given_.from.length && (!isMirror || stored > 0)) {
      Elements line = given_.from.elements;
      line.start += group.from;
      value = conjugateWhen(isMirror, load<T>(line, stored));
    }
    if (given_.chirpsInput) {
      value = value * conjugateWhen(isChirp, chirpAt(distance));
    }
    if (given_.reading == Pass::Reading::Filtered) {
      value = value * storedAt<T>(given_.filter, index) * (R{1} / given_.length);
    }
    if (given_.done > 1) {
      const int64_t parts = placeInDone(group) * own;
      value = value * turnOf<R>(parts, given_.done * given_.radix, given_.forward);
    }
    return value;
  }

  ANYWARP_LANES int64_t placeInDone(const Group& group) const {
    return static_cast<uint32_t>(group.first) % static_cast<uint32_t>(given_.done);
  }

  ANYWARP_LANES void write(int number, int own, T value) const {
    const Group& group = shared_.groups[number];
    const int64_t place = placeInDone(group);
    const int64_t index = (group.first - place) * given_.radix + place + own * given_.done;
    if (index < given_.to.length) {
      Elements line = given_.to.elements;
      line.start += group.to;
      store(line, index, 0, given_.chirpsOutput ? value * chirpAt(index) : value);
    }
  }

  ANYWARP_LANES void stepByFour(const T* from, T* to, unsigned done) const {
    const unsigned apart = given_.radix / 4;
#pragma unroll 1
    for (unsigned number = threadIdx.x; number < groups_ * apart; number += kBlockThreads) {
      const int start = at(number / apart, 0);
      const unsigned first = number % apart;
      const unsigned place = first % done;
      T x[4];
#pragma unroll
      for (int own = 0; own < 4; ++own) {
        x[own] = from[start + first + own * apart];
        x[own] = own == 0 ? x[0] : x[own] * shared_.turns[own * place * (apart / done)];
      }
      const T odd = given_.forward ? x[1] - x[3] : x[3] - x[1];
      const T turned{odd.imaginary, -odd.real};
      T* const results = to + start + (first - place) * 4 + place;
      results[0] = (x[0] + x[2]) + (x[1] + x[3]);
      results[done] = (x[0] - x[2]) + turned;
      results[2 * done] = (x[0] + x[2]) - (x[1] + x[3]);
      results[3 * done] = (x[0] - x[2]) - turned;
    }
    __syncthreads();
  }

  /// A thread sums each result.
  ANYWARP_LANES void stepByPrime(const T* from, T* to, unsigned done, unsigned prime) const {
    const unsigned radix = given_.radix;
    const unsigned apart = radix / prime;
#pragma unroll 1
    for (unsigned number = threadIdx.x; number < groups_ * radix; number += kBlockThreads) {
      const unsigned result = number % radix;
      const int start = at(number / radix, 0);
      const T* const terms = from + start + result / (done * prime) * done + result % done;
      const unsigned step = result % (done * prime) * (apart / done);
      T sum = terms[0];
#pragma unroll 1
      for (unsigned own = 1, turn = step; own < prime; ++own) {
        sum = sum + terms[own * apart] * shared_.turns[turn];
        turn += turn + step >= radix ? step - radix : step;
      }
      to[start + result] = sum;
    }
    __syncthreads();
  }

  const Pass& given_;
  Shared& shared_;
  int64_t apart_;  // of a group's elements in their line
  int groups_;
};

template <typename R>
ANYWARP_LANES void fourierPass(const Pass& given) {
  __shared__ typename BlockPass<R>::Shared shared;
  BlockPass<R>(given, shared).run();
}

}  // namespace

ANYWARP_REAL_KERNELS(fourierPass, FourierPassParameters, kBlockThreads)

}  // namespace anywarp::math
