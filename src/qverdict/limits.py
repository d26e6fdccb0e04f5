"""Size limits and memory budgets. docs/reference.md gives the reasons."""

MAX_ROWS = 100_000
"""Rows in a table."""

MAX_CELLS = 20_000_000
"""Cells in a table: rows times columns."""

EXACT_KERNEL_ROWS = 4_000
"""Training rows above which all kernel models in a comparison use a low-rank approximation."""

LANDMARKS = 1_000
"""Landmark rows in a low-rank (Nyström) approximation of a kernel."""

KERNEL_ROWS = 10_000
"""Training rows above which a stand-alone kernel model uses low rank; the exact matrix is n²."""

MAX_COLUMNS = 50_000
"""Columns in a table."""

MAX_INDICATED_COLUMNS = 2_000
"""Columns up to which text gets an indicator for each category, and not its mean target."""

MAX_CLASSES = 50
"""Classes in a comparison; an SVM is fitted to every pair of them."""

MAX_GRAM_ENTRIES = 2**29
"""Entries in one kernel matrix: 4 GiB."""

MAX_QUBITS = 1_000
"""Qubits in a named feature map, if it is shallow enough to simulate as a matrix product state."""

MAX_CIRCUIT_BYTES = 8 * 2**20
"""Bytes in a QPY file."""

MAX_QASM_BYTES = 2**20
"""Bytes in an OpenQASM file, which is parsed in Python."""

MAX_FILE_GATES = 50_000
"""Gates in a circuit file, once its definitions, loops, powers and broadcasts are written out."""

MAX_GATES = 1_000_000
"""Gates in a circuit that is given as an object, once it is written out."""

MAX_ANGLE_TERMS = 500
"""Names and functions in one angle of an OpenQASM file, with its gate's arguments put in."""

MAX_AMPLITUDES = 2**11
"""Amplitudes in an amplitude encoding, whose circuit has two gates for each amplitude."""

MAX_WINDOW = 7
"""Qubits that a sweep along a wide circuit holds at once; n qubits take 4^n numbers per row."""

MEMORY_BUDGET = 2**30
"""Bytes of working memory that a simulator may take on any machine, beside its result."""

MAX_CROSS_SECTION = 2_500
"""Sites in one slice of an Anderson cube; the work takes some ten matrices of that side."""

MAX_NOISY_QUBITS = 10
"""Device qubits in a noisy simulation; a density matrix takes 16 x 4^n bytes."""

MAX_CUTOFF = 200
"""Photon numbers in one light mode."""

MAX_HHL_SIZE = 32
"""Unknowns in a system for HHL."""

MAX_CLOCK_QUBITS = 12
"""Clock qubits in HHL; the ancilla's rotation takes two gates for each value of the clock."""

MAX_MODEL_BYTES = 2**31
"""Bytes in a model file once it is unpacked."""

MAX_SPLITS = 10_000
"""Splits in one comparison."""

MAX_SPLIT_ROWS = 20_000_000
"""Training and test rows, summed over all the splits that a user's `cv` gives."""

FOREST_BYTES = 400 * 2**20
"""Bytes for one forest in a comparison; on large tables its trees get fewer leaves to fit."""

MOST_NUMERIC_CLASSES = 20
"""A numeric target with more distinct values is continuous, unless they look like class codes."""

LARGEST_VALUE = 1e100
"""Largest magnitude in a continuous target or an unscaled column, so that its cube stays finite."""

MAX_STATE_QUBITS = 12
"""Qubits in a quantum state that is given as data."""

MAX_STATE_COPIES = 1_000_000
"""Copies of one quantum state that the classical side measures."""

MAX_SERIES = 25_000
"""Whole series in a comparison; the built-in models make thousands of features of each."""

MAX_FORECAST_SERIES = 200
"""Series in one forecast; each has a backtest of its own."""

MAX_BACKTEST_CELLS = 50_000_000
"""Cells times origins in one forecast; each origin holds a history of its own."""
