# Java is needed only to run these peers, whose sources are built on first use.
install(DIRECTORY ../java DESTINATION .)
target_sources(headrace_peers PRIVATE jvm_driver.cpp process.cpp process_usage.cpp workloads.cpp)
