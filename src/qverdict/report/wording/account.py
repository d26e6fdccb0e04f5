"""What the methods of a comparison and of a study both say about the data and the circuits."""

from collections.abc import Iterator, Sequence

from qverdict.phrases import counted, listed
from qverdict.records.account import DataAccount, OwnCircuit
from qverdict.records.leakage import Safeguard
from qverdict.report.wording.leakage import safeguard_methods

_MOST_COLUMNS_NAMED = 20


def data_methods(account: DataAccount, safeguards: Sequence[Safeguard]) -> Iterator[str]:
    """Yield a sentence for each row or column that was dropped or had a special role."""
    if account.n_unlabelled:
        yield f"We first dropped {counted(account.n_unlabelled, 'row')} without a label."
    if unused := account.unused_columns:
        names = listed(unused, _MOST_COLUMNS_NAMED)
        yield f"We withheld {counted(len(unused), 'column')} from every model: {names}."
    if account.group_column:
        yield f"The column '{account.group_column}' gave each row's group."
    if account.time_column:
        yield f"The column '{account.time_column}' gave each row's time."
    yield from filter(None, map(safeguard_methods, safeguards))


def circuit_methods(own: OwnCircuit) -> str:
    return (
        f"The model {own.model} used our own circuit of {counted(own.n_qubits, 'qubit')} and "
        f"{counted(own.n_gates, 'gate')}, with {counted(own.n_inputs, 'input')} and "
        f"{counted(own.n_weights, 'weight')} (fingerprint {own.digest})."
    )
