"""Training rows, optimisers and when to stop."""
