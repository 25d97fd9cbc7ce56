"""Compiled float32 loops: arrays in, arrays out, no knowledge of models.

Each output number is computed by one thread in one fixed order, and each random number depends
only on a key and an index. So results do not depend on the number of threads.
"""
