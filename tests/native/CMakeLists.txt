find_package(GTest QUIET)
if(NOT GTest_FOUND)
  include(FetchContent)
  set(INSTALL_GTEST OFF)
  set(BUILD_GMOCK OFF)
  FetchContent_Declare(googletest
    URL https://github.com/google/googletest/archive/refs/tags/v1.15.2.tar.gz
    URL_HASH SHA256=7b42b4d6ed48810c5362c265a17faebe90dc2373c885e5216439d37927f02926)
  FetchContent_MakeAvailable(googletest)
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(headrace_tests ${sources})
join_sources(headrace_tests 8 ${PROJECT_SOURCE_DIR}/workloads ${PROJECT_SOURCE_DIR}/trial)
target_precompile_headers(headrace_tests PRIVATE ${common_headers} <gtest/gtest.h> <random> <thread>)
# The library is optimised all the same, and this halves the time to build the tests.
target_compile_options(headrace_tests PRIVATE $<$<CONFIG:Release>:-O1>)
target_link_libraries(headrace_tests PRIVATE headrace_workloads GTest::gtest_main)

include(GoogleTest)
gtest_discover_tests(headrace_tests DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300)
