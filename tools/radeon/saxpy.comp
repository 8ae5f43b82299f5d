// bench/kernels/saxpy.cu, as a shader's author would write it.
#version 460
#extension GL_EXT_buffer_reference : require

layout(local_size_x = 256) in;
layout(buffer_reference, buffer_reference_align = 4) buffer Floats { float at[]; };
layout(push_constant) uniform Parameters { int n; float a; Floats x; Floats y; };

void main() {
  const int i = int(gl_GlobalInvocationID.x);
  if (i < n) {
    y.at[i] = a * x.at[i] + y.at[i];
  }
}
