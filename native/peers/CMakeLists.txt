add_library(headrace_peers STATIC runtime.cpp)
target_include_directories(headrace_peers PUBLIC .)
target_precompile_headers(headrace_peers REUSE_FROM headrace)
target_link_libraries(headrace_peers PUBLIC headrace_workloads)

# Each folder adds its peer, if that is installed.
file(GLOB peers CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(peer IN LISTS peers)
  cmake_path(GET peer PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
