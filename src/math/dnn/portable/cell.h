#pragma once

namespace anywarp::math::dnn {

enum class Cell { Relu, Tanh, Lstm, Gru };

}  // namespace anywarp::math::dnn
