"""Measures of a Gram matrix."""

import numpy as np
from scipy.linalg import eigh


def off_diagonal(gram: np.ndarray) -> np.ndarray:
    """Each row without its own entry, of shape (n, n - 1)."""
    return gram[~np.eye(len(gram), dtype=bool)].reshape(len(gram), -1)


def centred_alignment(first: np.ndarray, second: np.ndarray) -> float:
    """The cosine between two centred Gram matrices (Cortes, Mohri and Rostamizadeh, 2012)."""
    first, second = _centred(first), _centred(second)
    norms = np.linalg.norm(first) * np.linalg.norm(second)
    return float(np.vdot(first, second) / norms) if norms > 1e-20 else 0.0


def ideal_gram(y: np.ndarray, classes: bool) -> np.ndarray:
    """The kernel that knows the answer. For classes it does not depend on how they are coded."""
    return (y[:, None] == y).astype(float) if classes else np.outer(y, y)


def effective_rank(gram: np.ndarray) -> float:
    """exp(entropy) of the eigenvalues' shares: 1 for a constant kernel, n for the identity."""
    shares = np.linalg.eigvalsh(gram).clip(1e-300) / np.trace(gram)
    return float(np.exp(-shares @ np.log(shares)))


def geometric_difference(classical: np.ndarray, quantum: np.ndarray, ridge: float) -> float:
    """g = √‖√Kq √Kc (Kc + ridge)⁻² √Kc √Kq‖, of Huang et al. (arXiv 2011.01938).

    Both matrices are scaled to trace n. For any labels, the classical model's complexity is at
    most g² times the quantum one's, so only a large g leaves room for an advantage.
    """
    classical, quantum = (gram * len(gram) / np.trace(gram) for gram in (classical, quantum))
    values, vectors = eigh(classical, driver="evd")
    scaled = vectors * (np.sqrt(values.clip(0)) / (values.clip(0) + ridge))
    return float(np.sqrt(np.linalg.eigvalsh(scaled.T @ quantum @ scaled)[-1]))


def _centred(gram: np.ndarray) -> np.ndarray:
    return gram - gram.mean(axis=0) - gram.mean(axis=1, keepdims=True) + gram.mean()
