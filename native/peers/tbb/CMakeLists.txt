target_sources(headrace_peers PRIVATE ysb_on_tbb.cpp)

# Only the module links TBB, and it is loaded on demand.
find_package(TBB 2021 CONFIG QUIET COMPONENTS tbb tbbmalloc)
if(NOT TBB_FOUND OR NOT HEADRACE_PYTHON)
  return()
endif()
file(GLOB sources CONFIGURE_DEPENDS module/*.cpp)
add_library(headrace-tbb MODULE ${sources})
target_include_directories(headrace-tbb PRIVATE .. ../.. ../../workloads)
target_link_libraries(headrace-tbb PRIVATE headrace TBB::tbb TBB::tbbmalloc)
set_target_properties(headrace-tbb PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS headrace-tbb LIBRARY DESTINATION .)
