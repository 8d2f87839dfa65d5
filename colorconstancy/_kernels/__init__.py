"""All numba code. Kernels are serial and release the GIL; their callers supply the threads.

A *block* is a C-contiguous (h, w, 3) array of uint8, uint16, float32 or float64, and *keep* its
(h, w) uint8 mask or None. *Planes* are a block in linear light, (3, h, w), with zeros in place of
the pixels that are left out. *Levels* hold three black levels, three scales and the clip level,
in the dtype to compute in.
"""
