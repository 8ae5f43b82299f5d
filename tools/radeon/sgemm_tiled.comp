// bench/kernels/sgemm_tiled.cu, as a shader's author would write it.
#version 460
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_control_flow_attributes : require

const int kTile = 32;
layout(local_size_x = kTile, local_size_y = kTile) in;
layout(buffer_reference, buffer_reference_align = 4) buffer Floats { float at[]; };
layout(push_constant) uniform Parameters { int n; Floats a; Floats b; Floats c; };
shared float aTile[kTile][kTile];
shared float bTile[kTile][kTile];

void main() {
  const int x = int(gl_LocalInvocationID.x);
  const int y = int(gl_LocalInvocationID.y);
  const int column = int(gl_GlobalInvocationID.x);
  const int row = int(gl_GlobalInvocationID.y);
  float sum = 0;
  for (int first = 0; first < n; first += kTile) {
    aTile[y][x] = a.at[row * n + first + x];
    bTile[y][x] = b.at[(first + y) * n + column];
    barrier();
    [[unroll]] for (int k = 0; k < kTile; ++k) {
      sum += aTile[y][k] * bTile[k][x];
    }
    barrier();
  }
  c.at[row * n + column] = sum;
}
