"""Benchmarks: one module for each topic. `python -m bench --help` says how to run them."""
