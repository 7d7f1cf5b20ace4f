find_package(Threads REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set_source_files_properties(window/vector_folds_avx2.cpp PROPERTIES COMPILE_OPTIONS "-mavx2")
  set_source_files_properties(window/vector_folds_avx512.cpp PROPERTIES
    COMPILE_OPTIONS "-mavx512f;-mavx512dq;-mavx512vl")
  set_source_files_properties(window/vector_folds_avx2.cpp window/vector_folds_avx512.cpp PROPERTIES
    SKIP_PRECOMPILE_HEADERS ON)
else()
  list(FILTER sources EXCLUDE REGEX "_avx[0-9]+\\.cpp$")
endif()

add_library(headrace STATIC ${sources})
add_library(headrace::headrace ALIAS headrace)
target_compile_features(headrace PUBLIC cxx_std_20)
target_precompile_headers(headrace PRIVATE ${common_headers})
if(HEADRACE_SANITIZE)
  join_sources(headrace 20)
else()
  join_untimed(headrace platform/cpu_places.cpp platform/sysfs.cpp platform/topology.cpp platform/part.cpp
    meter/counters.cpp meter/disturbance.cpp meter/energy*.cpp meter/usage.cpp */*_conformance.cpp)
  join_untimed(headrace builder/*.cpp graph/draft.cpp graph/plan.cpp graph/run_options.cpp pattern/fusion.cpp
    pattern/*layout.cpp pattern/*_plan.cpp pattern/query.cpp pattern/shape.cpp pattern/join_rule.cpp
    pattern/stage*.cpp pattern/late_merge.cpp pattern/wiring.cpp)
endif()
target_include_directories(headrace PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_link_libraries(headrace PUBLIC Threads::Threads ${CMAKE_DL_LIBS})

# The Python package carries the same files, so that `pip install` is enough to build against.
include(CMakePackageConfigHelpers)
write_basic_package_version_file(headrace-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(TARGETS headrace EXPORT headrace-targets ARCHIVE DESTINATION lib)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/headrace DESTINATION include)
install(EXPORT headrace-targets NAMESPACE headrace:: DESTINATION lib/cmake/headrace)
install(FILES headrace-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/headrace-config-version.cmake
  DESTINATION lib/cmake/headrace)
