"""Running trials: their keys, the workers, and the folder in which results are kept."""
