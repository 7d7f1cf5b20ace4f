# Debian's packages, by what they are for.

optional_to_compile=(libtbb-dev libcuckoo-dev libxxhash-dev libboost-dev libreaderwriterqueue-dev
  libatomic-queue-dev)
optional_to_run=(libjemalloc2 libtcmalloc-minimal4 libmimalloc2.0 libtbbmalloc2 libvectorscan5
  linux-perf heaptrack strace)
