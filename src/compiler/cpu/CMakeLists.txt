anywarp_compiler_layer(cpu_backend
  SOURCES
    absent_lanes.cpp access_groups.cpp
    backend.cpp
    block_context.cpp
    block_loop.cpp
    copy_full_loops.cpp
    emit_object.cpp
    flatten_addresses.cpp
    frame_slots.cpp
    interleave_warps.cpp
    lane_values.cpp
    legalize_masks.cpp
    make_resumable.cpp
    narrow_indices.cpp
    optimistic_step.cpp
    place_locals.cpp
    prefetch.cpp readers_first.cpp
    save_values.cpp
    sink_to_rare.cpp
    specialize_layout.cpp
    speculate_shapes.cpp
    step_together.cpp
    thread_form.cpp
    vectorize.cpp
    warp_builder.cpp
    warp_cost.cpp
    warp_uniformity.cpp
    widen_arithmetic.cpp
    widen_atomics.cpp
    widen_chunks.cpp
    widen_gather.cpp
    widen_intrinsics.cpp
    widen_memory.cpp
    widen_records.cpp
    x86_operations.cpp
    x86_target.cpp
  USES anywarp_check_passes anywarp_lower anywarp_passes static_lld)
