anywarp_compiler_layer(passes SOURCES
  block_interaction.cpp
  block_order.cpp
  drop_flushes.cpp
  forward_progress.cpp
  inline_calls.cpp
  lane_analysis.cpp
  lane_columns.cpp
  lane_schedule.cpp
  normalize_control_flow.cpp
  polling.cpp
  shape.cpp
  shape_guesses.cpp
  shape_rules.cpp
  shorten_roundings.cpp
  simplify.cpp
  trace_locals.cpp)
