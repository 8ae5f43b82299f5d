anywarp_layer(device_amd
  SOURCES
    agent.cpp amd_driver.cpp amd_hardware.cpp amd_settings.cpp faults.cpp rocr.cpp
    code/code_object.cpp code/kernel.cpp code/residency.cpp code/transfer_kernel.cpp
    memory/address_range.cpp memory/buffer.cpp memory/dma_buffer.cpp memory/movable.cpp
    memory/placement.cpp
    queues/aql_queue.cpp queues/argument_arena.cpp queues/compute_list.cpp queues/copy_list.cpp
    queues/queue_pool.cpp queues/signal.cpp
  USES anywarp_device_gpu
  HIDES anywarp_device_host rocr_headers ${CMAKE_DL_LIBS})

set(table "${PROJECT_SOURCE_DIR}/src/protocol/amd/targets.h")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${table}")
file(READ "${table}" table)
string(REGEX MATCHALL "Target{\"[a-z0-9]+" targets "${table}")
list(TRANSFORM targets REPLACE ".*\"" "")
set(ANYWARP_AMD_TARGETS ${targets} CACHE INTERNAL "")

# anywarp_amd_kernels(OUTPUT SOURCE TARGET) makes a code object of a file of OpenCL C.
function(anywarp_amd_kernels output source target)
  add_custom_command(OUTPUT ${output}
    COMMAND "${CMAKE_C_COMPILER}" --no-default-config --target=amdgcn-amd-amdhsa -mcpu=${target}
            -mcode-object-version=5 -nogpulib -cl-std=CL2.0 -O2 -Wall -Werror
            "${CMAKE_CURRENT_SOURCE_DIR}/${source}" -o ${output}
    DEPENDS ${source}
    VERBATIM)
endfunction()

set(rows "")
foreach(target IN LISTS targets)
  anywarp_amd_kernels(transfer-${target}.co code/transfer.cl ${target})
  target_sources(anywarp_device_amd PRIVATE transfer-${target}.co)
  string(APPEND rows "{\"${target}\", [] { static constexpr unsigned char kBytes[] = {\n"
         "#embed \"transfer-${target}.co\"\n"
         "}; return std::string_view(reinterpret_cast<const char*>(kBytes), sizeof kBytes); }()},\n")
endforeach()
file(CONFIGURE OUTPUT transfer_images.inc CONTENT "${rows}")
target_include_directories(anywarp_device_amd SYSTEM PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")

# The copy of ROCr for machines that have none.
set(private "${ANYWARP_LIB_DIR}/rocr/libhsa-runtime64.so.1")
add_custom_command(OUTPUT "${private}"
  COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/copy_rocr.py"
          "${ANYWARP_ROCM_ROOT}/lib/libhsa-runtime64.so.1" "${private}"
  DEPENDS copy_rocr.py "${ANYWARP_ROCM_ROOT}/lib/libhsa-runtime64.so.1"
  VERBATIM)
target_sources(anywarp_device_amd PRIVATE "${private}")
