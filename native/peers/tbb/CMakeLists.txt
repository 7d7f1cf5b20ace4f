target_sources(headrace_peers PRIVATE ysb_on_tbb.cpp)
