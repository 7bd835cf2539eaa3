"""What the kernels share: the compile policy, threads, hashing, grouping and files of arrays."""
