"""The protocol of a fair comparison: who takes part, on which folds, and what the scores mean."""
