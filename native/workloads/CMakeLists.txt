file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(headrace_workloads STATIC ${sources})
target_include_directories(headrace_workloads PUBLIC .)
target_precompile_headers(headrace_workloads REUSE_FROM headrace_trial)
if(HEADRACE_SANITIZE)
  join_sources(headrace_workloads 20 ${PROJECT_SOURCE_DIR}/trial)
else()
  join_untimed(headrace_workloads workload.cpp */declarations.cpp */*_check.cpp */reference.cpp */naive_*.cpp
    application/built_application.cpp application/kept_table.cpp application/replay.cpp kernel/loading.cpp
    protocol/labels.cpp signatures/findings.cpp skyline/panes.cpp sum/scaled_values.cpp)
  join_untimed(headrace_workloads */*input.cpp */events.cpp */*traffic.cpp algotrader/quote_feed.cpp
    heap/objects.cpp packets/frames.cpp protocol/mix.cpp shell_model/problem.cpp signatures/automaton.cpp
    signatures/filler.cpp signatures/signature_list.cpp skyline/distributions.cpp)
endif()
target_link_libraries(headrace_workloads PUBLIC headrace_trial)
