find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

set(commit "")
if(EXISTS ${PROJECT_SOURCE_DIR}/../.git)
  execute_process(COMMAND git describe --always --dirty --exclude=*
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE commit
    OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
if(NOT commit)
  set(commit unknown)
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
pybind11_add_module(_core NO_EXTRAS ${sources})
target_link_libraries(_core PRIVATE headrace_tables headrace_peers)
set_source_files_properties(build_facts.cpp PROPERTIES COMPILE_DEFINITIONS
  "HEADRACE_COMMIT=\"${commit}\";HEADRACE_BUILD_TYPE=\"$<CONFIG>\";HEADRACE_COMPILER=\"${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}\"")
# pybind11's headers take longer to compile than these files do, and only key_loops.cpp has loops.
set_source_files_properties(machine.cpp module.cpp parts.cpp table_keys.cpp tables.cpp trials.cpp
  PROPERTIES UNITY_GROUP conversions)
set_target_properties(_core PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
target_compile_options(_core PRIVATE $<$<CONFIG:Release>:-O1>)
set_source_files_properties(key_loops.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
install(TARGETS _core LIBRARY DESTINATION .)
