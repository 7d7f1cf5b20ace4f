cmake_minimum_required(VERSION 3.20)

if(NOT CMAKE_HOST_SYSTEM_NAME STREQUAL "Linux" OR (CMAKE_SYSTEM_NAME AND NOT CMAKE_SYSTEM_NAME STREQUAL "Linux"))
  message(FATAL_ERROR "headrace builds only for Linux.")
endif()

project(headrace VERSION 0.2.0 LANGUAGES CXX)

option(HEADRACE_PYTHON "Build the Python package's native parts" OFF)
option(HEADRACE_TESTS "Build the native tests" OFF)
set(HEADRACE_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE AND CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
add_compile_options(-Wall -Wextra)
# Channels order their data by release and acquire; fences, which TSan ignores, only order wake-ups.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-tsan>)
# GCC would guess that every memory resource is the standard's monotonic one, and inline that.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-fno-devirtualize-speculatively>)
# Collecting its own garbage less often saves GCC a seventh of its time, for about 120 MB.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:--param=ggc-min-heapsize=1048576>)
if(HEADRACE_SANITIZE)
  add_compile_options(-fsanitize=${HEADRACE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${HEADRACE_SANITIZE})
endif()

# Parsing these anew for each file would be a third of the build's time.
set(common_headers <algorithm> <atomic> <cmath> <functional> <map> <memory> <memory_resource> <mutex>
  <optional> <span> <stdexcept> <string> <variant> <vector>)

include(join_sources.cmake)

add_subdirectory(src)
if(HEADRACE_PYTHON OR HEADRACE_TESTS)
  add_subdirectory(trial)
  add_subdirectory(workloads)
  add_subdirectory(peers)
endif()
if(HEADRACE_PYTHON)
  add_subdirectory(tables)
  add_subdirectory(bindings)
  add_subdirectory(launcher)
endif()
if(HEADRACE_TESTS)
  enable_testing()
  add_subdirectory(../tests/native tests EXCLUDE_FROM_ALL)
endif()
