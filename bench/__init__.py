"""The speed and memory targets of docs/performance.md. Run with `make bench`."""
