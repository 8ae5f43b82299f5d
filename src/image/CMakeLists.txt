anywarp_layer(image
  SOURCES cubin.cpp fatbin.cpp image.cpp machine_code.cpp
  USES anywarp_support static_lz4 static_zstd)
