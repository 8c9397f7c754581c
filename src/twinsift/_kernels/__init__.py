"""Numba kernels: arrays in, arrays out. They release the GIL and allocate nothing."""
