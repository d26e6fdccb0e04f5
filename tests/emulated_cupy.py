"""Stand-ins for CuPy's modules, which run the GPU's kernels as plain Python, a thread at a time."""

from types import ModuleType, SimpleNamespace

import numpy as np

MEMORY = 2**30


def modules():
    """Return the modules by name. Kernels that synchronise need groups of one thread."""
    jit = SimpleNamespace(
        threadIdx=SimpleNamespace(x=0),
        blockIdx=SimpleNamespace(x=0),
        gridDim=SimpleNamespace(x=0),
        syncthreads=lambda: None,
        shared_memory=lambda dtype, size: np.full(size, np.nan, dtype),
    )

    def launcher(function):
        def launch(grid, group, arguments):
            assert group == (1,)
            (jit.gridDim.x,) = grid
            for jit.blockIdx.x in range(*grid):
                function(*arguments)

        return launch

    jit.rawkernel = lambda device: (lambda function: function) if device else launcher
    pool = SimpleNamespace(get_limit=lambda: 0, total_bytes=lambda: 0)
    cupy, cupyx = ModuleType("cupy"), ModuleType("cupyx")
    vars(cupy).update(
        __getattr__=lambda name: getattr(np, name),
        asnumpy=np.array,
        empty=lambda shape, dtype: np.full(shape, np.nan, dtype),
        cublas=SimpleNamespace(gemm=lambda first, second, a, b: a.conj().T @ b),
        get_default_memory_pool=lambda: pool,
        cuda=SimpleNamespace(
            runtime=SimpleNamespace(memGetInfo=lambda: (MEMORY, MEMORY)),
            memory=SimpleNamespace(OutOfMemoryError=MemoryError),
        ),
    )
    cupyx.jit = jit
    return {"cupy": cupy, "cupyx": cupyx}
