"""The sizes past which input is refused. docs/reference.md gives the reasons."""

MAX_ROWS = 100_000
"""Rows in a table."""

MAX_CELLS = 20_000_000
"""Rows times columns."""

EXACT_KERNEL_ROWS = 4_000
"""Training rows past which the kernel models of a comparison, on both sides, turn to low rank."""

LANDMARKS = 1_000
"""The rows that a low-rank kernel compares all others with."""

KERNEL_ROWS = 10_000
"""Training rows past which a kernel model on its own turns to low rank; its matrix is n²."""

MAX_COLUMNS = 2_000
"""Columns in a table."""

MAX_CLASSES = 50
"""Classes in a comparison; an SVM is fitted to every pair of them."""

MAX_GRAM_ENTRIES = 2**29
"""Entries in one kernel matrix: 4 GiB."""

MAX_QUBITS = 1_000
"""Qubits in a named feature map, if it is shallow enough to simulate as a matrix product state."""

MAX_CIRCUIT_BYTES = 8 * 2**20
"""Of an OpenQASM or QPY file."""

MAX_AMPLITUDES = 2**11
"""In an amplitude encoding, whose circuit has two gates for each."""

MAX_WINDOW = 7
"""Qubits that a sweep along a wide circuit holds at once: 4^n numbers for each row."""

MEMORY_BUDGET = 2**30
"""Bytes of working memory that the simulator takes by default, beside its result."""

WORKERS_MEMORY = 6 * 2**30
"""By default a comparison starts no more workers than fit in this many bytes."""

MAX_CROSS_SECTION = 2_500
"""Sites in one slice of an Anderson cube; the work takes some ten matrices of that side."""

MAX_NOISY_QUBITS = 10
"""Device qubits in a noisy simulation; a density matrix takes 16 x 4^n bytes."""

MAX_CUTOFF = 200
"""Photon numbers in one light mode."""

MAX_HHL_SIZE = 32
"""Unknowns in a system for HHL."""

MAX_CLOCK_QUBITS = 12
"""In HHL; the ancilla's rotation takes two gates for each of the clock's readings."""

MAX_MODEL_BYTES = 2**31
"""What a model file may unpack to."""

MAX_SPLITS = 10_000
"""Splits in one comparison."""

MAX_SPLIT_ROWS = 20_000_000
"""Training and test rows of all the splits that a user's `cv` gives."""

FOREST_BYTES = 400 * 2**20
"""What a forest may take in a comparison; on many rows, its trees get fewer leaves."""

MOST_NUMERIC_CLASSES = 20
"""A target with more different numbers is continuous, unless they look like class codes."""

LARGEST_VALUE = 1e100
"""Of a continuous target, or a column that is not scaled; its square and cube must stay finite."""
