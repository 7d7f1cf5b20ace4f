file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(headrace_trial STATIC ${sources})
target_include_directories(headrace_trial PUBLIC ..)
target_precompile_headers(headrace_trial PRIVATE ${common_headers} report.hpp settings.hpp
  <headrace/application/workload_part.hpp> <headrace/graph/runner.hpp> <headrace/pattern/query.hpp>)
if(HEADRACE_SANITIZE)
  join_sources(headrace_trial 20)
else()
  join_untimed(headrace_trial arrivals.cpp generated.cpp graph_driver.cpp *warm_up.cpp meters.cpp
    phase_report.cpp reference.cpp schedule.cpp settings.cpp *_trial.cpp sustainable.cpp timed_run.cpp
    timeline.cpp trace.cpp trial_memory.cpp turn*.cpp work_meter.cpp)
endif()
target_link_libraries(headrace_trial PUBLIC headrace ${CMAKE_DL_LIBS})
