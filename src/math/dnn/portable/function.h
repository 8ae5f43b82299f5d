#pragma once

#include <cmath>

namespace anywarp::math::dnn {

/// Of one element of each operand. Truth is 1, and any operand but 0 is true.
struct Function {
  // clang-format off
  enum class Kind {
    // The first operand where the third is true, and elsewhere the second.
    Select,
    // Of two operands. A quotient is truncated.
    Add, Subtract, Multiply, Divide, Minimum, Maximum, AddSquare, Quotient, Remainder, Power, Angle,
    Equal, Unequal, Greater, AtLeast, Less, AtMost, And, Or,
    // A softmax's subtraction and division, under which a row that is wholly masked gives zeros.
    SubtractFromScore, DivideWeight,
    // Of one operand.
    Identity, SquareRoot, Complement, Absolute, Negate, Reciprocal, ReciprocalRoot, Ceiling, Floor,
    Exponential, Logarithm, Sine, Cosine, Tangent, Erf, Not,
    // Activations.
    Relu, Sigmoid, Tanh, Elu, Swish, Gelu, GeluByTanh, Softplus,
  };
  // clang-format on

  int arity() const {
    if (kind == Kind::Select) {
      return 3;
    }
    return kind < Kind::Identity || backward ? 2 : 1;
  }

  Kind kind = Kind::Identity;
  double coefficient = 0;  // ReLU's slope below `least`, ELU's alpha, or Swish's or Softplus's beta
  double least = 0;
  double greatest = INFINITY;
  bool propagatesNan = true;  // or else a comparison prefers a number
  bool backward = false;      // an activation's slope at the first operand, times the second
};

}  // namespace anywarp::math::dnn
