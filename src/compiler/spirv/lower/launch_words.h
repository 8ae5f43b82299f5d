#pragma once

#include "compiler/spirv/shader_ir.h"

namespace anywarp::compiler::spirv {

/// Makes push constants of the launch words that fit, and loads the others from the record.
/// Each LaunchCase becomes a specialization constant.
void placeLaunchWords(llvm::Function& kernel, const Traits& traits, vulkan::Shader& shader);

}  // namespace anywarp::compiler::spirv
