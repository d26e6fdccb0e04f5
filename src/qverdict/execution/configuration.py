"""The libraries' global settings that can change a result, and their global random generators."""

import random
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from qverdict.memory import N_WORKERS

_ONLY_FOR_DISPLAY = ("display", "print_changed_only")
_USUAL_TORCH_TYPE = "float32"


@dataclass(frozen=True)
class Configuration:
    """The settings of one thread. Libraries are imported late, since workers fork before that."""

    scikit_learn: dict[str, Any]
    numpy_errors: dict[str, Any]
    torch_type: str
    n_workers: int
    """The number of workers that share a machine's memory."""

    @classmethod
    def now(cls, n_workers: int = 1) -> "Configuration":
        import numpy as np
        import sklearn

        torch = sys.modules.get("torch")
        return cls(
            {k: v for k, v in sklearn.get_config().items() if k not in _ONLY_FOR_DISPLAY},
            dict(np.geterr()),
            str(torch.get_default_dtype()).removeprefix("torch.") if torch else _USUAL_TORCH_TYPE,
            n_workers,
        )

    def adopt(self) -> None:
        """Make these the settings of the current thread. A worker does so before each task."""
        import numpy as np
        import sklearn

        sklearn.set_config(**self.scikit_learn)
        np.seterr(**self.numpy_errors)
        N_WORKERS.set(self.n_workers)
        if self.torch_type != _USUAL_TORCH_TYPE or "torch" in sys.modules:
            torch = import_module("torch")
            torch.set_default_dtype(getattr(torch, self.torch_type))


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed the global generators, which a user's model may draw from, and restore them after."""
    import numpy as np

    with ExitStack() as restore:
        restore.callback(random.setstate, random.getstate())
        random.seed(seed)
        restore.callback(np.random.set_state, np.random.get_state(legacy=False))  # noqa: NPY002
        np.random.seed(seed)  # noqa: NPY002
        if torch := sys.modules.get("torch"):
            restore.callback(torch.set_rng_state, torch.get_rng_state())
            torch.default_generator.manual_seed(seed)
        yield
