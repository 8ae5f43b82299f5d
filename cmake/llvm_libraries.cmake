# LLVM is linked statically, so that an installation holds only the parts that we use. Its targets
# are known only in the folder that includes this.
find_package(LLVM 22.1 REQUIRED CONFIG)

find_library(ANYWARP_zlib_LIBRARY libz.a REQUIRED)
get_target_property(needs LLVMSupport INTERFACE_LINK_LIBRARIES)
list(TRANSFORM needs REPLACE "ZLIB::ZLIB" "${ANYWARP_zlib_LIBRARY}")
list(TRANSFORM needs REPLACE "zstd::libzstd_shared" static_zstd)
set_target_properties(LLVMSupport PROPERTIES INTERFACE_LINK_LIBRARIES "${needs}")
