#pragma once

namespace anywarp::loader {

/// If this process is nvcc, starts it afresh through anywarp-nvcc, so that its output carries PTX.
void divertIfNvcc();

}  // namespace anywarp::loader
