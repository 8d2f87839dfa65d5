"""All numba code. Kernels are serial and release the GIL; their callers supply the threads.

A *block* is an (h, w, 3) array of uint8, uint16, float32 or float64 whose rows are each contiguous,
and *keep* its C-contiguous (h, w) uint8 mask or None. *Planes* are a block in linear light,
(3, h, w), with zeros in place of the pixels that are left out. *Levels* hold three black levels,
three scales and the highest value that is not clipped, in the dtype to compute in. A *curve* is
None for linear light, or holds a `Curve`; to read uint8, it is a (3, 256) table of linear light.
"""
