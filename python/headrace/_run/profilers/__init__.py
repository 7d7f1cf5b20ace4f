"""Running a workload or a program under perf, heaptrack or strace, and reading what they record."""
