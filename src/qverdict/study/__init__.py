"""Many comparisons from one file, and the Anderson phase diagram."""
