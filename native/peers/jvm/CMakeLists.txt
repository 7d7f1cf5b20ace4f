# Java is needed only to run these peers. Their own sources are in experiments/jvm.
target_sources(headrace_peers PRIVATE conductor.cpp process.cpp process_usage.cpp workloads.cpp)
