#pragma once

namespace anywarp::math::lanewise {

/// A root of the secular equation lies `offset` from `origin`, which is its nearest pole.
template <typename R>
struct Root {
  R origin;
  R offset;
};

/// What divide and conquer keeps for each row. Its lists are of a segment, from the first row on.
template <typename Scalar>
struct MergeSlot {
  /// A value of the segment, its weight in the coupling, and the row of its vector.
  struct Pole {
    Scalar value;
    Scalar weight;
    int row;
  };
  /// A rotation that moves all the weight of one vector into another.
  struct Turn {
    Scalar cosine;
    Scalar sine;
    int kept;
    int dropped;
  };

  Scalar value;
  Pole sorted;
  Pole pole;  // those that are kept come first, and then the deflated ones
  Root<Scalar> root;
  Scalar exactWeight;
  Turn turn;
  int poles;  // in a segment's first slot: how many are kept
  int turns;
  int place;  // at the end, in the order of the results
};

}  // namespace anywarp::math::lanewise
