// bench/kernels/softmax.cu, as a shader's author would write it.
#version 460
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_control_flow_attributes : require
#extension GL_KHR_shader_subgroup_shuffle : require

layout(local_size_x = 256) in;
layout(buffer_reference, buffer_reference_align = 4) buffer Floats { float at[]; };
layout(push_constant) uniform Parameters { int columns; Floats inputs; Floats outputs; };

void main() {
  const int lane = int(gl_LocalInvocationID.x) & 31;
  const int start = (int(gl_GlobalInvocationID.x) >> 5) * columns;
  float peak = uintBitsToFloat(0xFF800000);
  for (int i = lane; i < columns; i += 32) {
    peak = max(peak, inputs.at[start + i]);
  }
  [[unroll]] for (int offset = 16; offset > 0; offset >>= 1) {
    peak = max(peak, subgroupShuffleXor(peak, offset));
  }
  float sum = 0;
  for (int i = lane; i < columns; i += 32) {
    const float weight = exp(inputs.at[start + i] - peak);
    outputs.at[start + i] = weight;
    sum += weight;
  }
  [[unroll]] for (int offset = 16; offset > 0; offset >>= 1) {
    sum += subgroupShuffleXor(sum, offset);
  }
  const float scale = 1.0 / sum;
  for (int i = lane; i < columns; i += 32) {
    outputs.at[start + i] *= scale;
  }
}
