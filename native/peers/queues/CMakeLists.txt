target_sources(headrace_peers PRIVATE libraries.cpp queue_trial.cpp)

# The loop that checks tokens is unrolled behind the engine's channel too.
set_source_files_properties(libraries.cpp TARGET_DIRECTORY headrace_peers PROPERTIES
  COMPILE_OPTIONS -funroll-loops)

function(use_if_installed name header)
  find_path(HEADRACE_${name}_FOLDER ${header} PATH_SUFFIXES readerwriterqueue)
  if(HEADRACE_${name}_FOLDER)
    target_include_directories(headrace_peers SYSTEM PRIVATE ${HEADRACE_${name}_FOLDER})
    target_compile_definitions(headrace_peers PRIVATE HEADRACE_HAS_${name})
  endif()
endfunction()

use_if_installed(BOOST_LOCKFREE boost/lockfree/spsc_queue.hpp)
use_if_installed(MOODYCAMEL readerwriterqueue.h)
use_if_installed(ATOMIC_QUEUE atomic_queue/atomic_queue.h)
