add_library(headrace_peers STATIC runtime.cpp)
target_include_directories(headrace_peers PUBLIC .)
target_precompile_headers(headrace_peers REUSE_FROM headrace_trial)
target_link_libraries(headrace_peers PUBLIC headrace_workloads)

# Each of these adds the side of a peer that needs no library.
file(GLOB peers CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(peer IN LISTS peers)
  cmake_path(GET peer PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()

# The other side is compiled on first use, against the headers of the trials and the workloads.
install(DIRECTORY ../peers ../trial ../workloads DESTINATION native FILES_MATCHING
  PATTERN *.hpp PATTERN libraries.toml REGEX "/peers/(lookup|queues|tbb/module)/[^/]*cpp$"
  PATTERN java EXCLUDE)
