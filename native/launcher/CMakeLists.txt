add_executable(headrace-launcher main.cpp descendants.cpp)
target_compile_features(headrace-launcher PRIVATE cxx_std_20)
target_compile_options(headrace-launcher PRIVATE -Wall -Wextra)
install(TARGETS headrace-launcher RUNTIME DESTINATION bin)
