# Java is needed only to run these peers, whose sources are built on first use.
install(DIRECTORY ../java DESTINATION .)
set(sources jvm_driver.cpp process.cpp process_usage.cpp workloads.cpp)
target_sources(headrace_peers PRIVATE ${sources})
join_untimed(headrace_peers ${sources})
