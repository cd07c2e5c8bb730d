"""Run code that Numba has compiled, without importing Numba.

Importing Numba and opening its cache takes longer than filtering a photo. So a function is compiled
once for each set of argument types (`compiler.py`) and its machine code is kept in a cache
(`loader.py`), which later runs load with llvmlite alone. Calls release the GIL.

In return a compiled function allocates nothing and returns nothing or one integer. It takes
C-contiguous arrays, integers, floats (as float32, unless they are `np.float64`), `@inlined`
functions and tuples of those, all by position.
"""

from .calls import compiled
from .convention import Fixed
from .inlining import inlined

__all__ = ["Fixed", "compiled", "inlined"]
