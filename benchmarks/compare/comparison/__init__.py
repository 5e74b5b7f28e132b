"""scull beside other engines. See benchmarks/README.md."""
