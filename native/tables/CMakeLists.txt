add_library(headrace_tables STATIC sorted_results.cpp table_windows.cpp)
target_include_directories(headrace_tables PUBLIC .)
target_link_libraries(headrace_tables PUBLIC headrace)
