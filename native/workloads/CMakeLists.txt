file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(headrace_workloads STATIC ${sources})
target_include_directories(headrace_workloads PUBLIC .)
target_link_libraries(headrace_workloads PUBLIC headrace)
