set(generate generate_cupti.py --cuda "${ANYWARP_CUDA13_INCLUDE}"
  --cupti12 "${ANYWARP_CUPTI12_INCLUDE}" --cupti13 "${ANYWARP_CUPTI13_INCLUDE}")

anywarp_generate(anywarp_cupti_headers COMMAND ${generate}
  WRITES cupti/cupti_api.h cupti/cupti_functions.inc cupti/cupti_results.inc
  DEPENDS prototypes.h)

# One build serves both releases, whose records differ only in the members at their ends.
add_library(anywarp_cupti_api OBJECT
  activity.cpp call.cpp function_ids.cpp record_buffers.cpp resources.cpp tracer.cpp work_records.cpp)
add_dependencies(anywarp_cupti_api anywarp_api_headers anywarp_cupti_headers)
anywarp_expose_headers(anywarp_cupti_api PUBLIC)
target_include_directories(anywarp_cupti_api SYSTEM PUBLIC
  "${generated}/cupti" "${ANYWARP_CUPTI13_INCLUDE}")
target_link_libraries(anywarp_cupti_api PUBLIC anywarp_api)
anywarp_reuse_precompiled(anywarp_cupti_api anywarp_support)

anywarp_generate(anywarp_cupti_tables COMMAND ${generate}
  READS anywarp_cupti_api WRITES cupti/entries.cpp cupti12/jumps.c cupti13/jumps.c)

add_library(anywarp_cupti_entries OBJECT "${generated}/cupti/entries.cpp")
add_dependencies(anywarp_cupti_entries anywarp_cupti_tables)
target_link_libraries(anywarp_cupti_entries PRIVATE anywarp_cupti_api)
target_link_libraries(anywarp_core PRIVATE anywarp_cupti_api anywarp_cupti_entries)

anywarp_replaced_library(cupti12 cupti 12 "${ANYWARP_CUPTI12_INCLUDE}")
anywarp_replaced_library(cupti13 cupti 13 "${ANYWARP_CUPTI13_INCLUDE}")
foreach(key cupti12 cupti13)
  anywarp_version_symbols(${key} "cupti*;")
  add_dependencies(anywarp_libraries anywarp_${key})
endforeach()
anywarp_unversioned_name(cupti13 cupti)
