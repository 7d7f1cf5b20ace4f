add_library(headrace_tables STATIC column_folds.cpp column_windows.cpp key_numbers.cpp
  sorted_results.cpp summariser.cpp table_statistics.cpp table_windows.cpp)
target_include_directories(headrace_tables PUBLIC .)
target_precompile_headers(headrace_tables REUSE_FROM headrace)
target_link_libraries(headrace_tables PUBLIC headrace)
