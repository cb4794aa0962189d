"""Compiling loops with Numba.

Loading Numba takes about half a second, so a module that imports this one is itself imported only
by the function that needs it.
"""

from numba import njit

compiled = njit(cache=True, nogil=True, error_model="numpy")
# For the small steps of a loop, whose calls would copy and count references to every array.
inlined = njit(cache=True, nogil=True, error_model="numpy", forceinline=True)
