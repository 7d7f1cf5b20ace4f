add_executable(headrace-launcher main.cpp child.cpp delays.cpp descendants.cpp meters.cpp sampler.cpp
               service.cpp)
join_untimed(headrace-launcher *.cpp)
target_link_libraries(headrace-launcher PRIVATE headrace)
install(TARGETS headrace-launcher RUNTIME DESTINATION bin)
