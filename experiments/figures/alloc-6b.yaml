extends: alloc-6a
description: Throughput of the trading application with the slab allocator (FF) on top of each malloc.

sweep:
  allocator: [slab, slab+hoard, slab+tbb, slab+jemalloc]
