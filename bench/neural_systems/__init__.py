"""One workload, and how each neural toolkit is made to run it."""
