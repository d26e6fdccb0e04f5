"""Speed as ratios to peers in the same run, and the verdicts' calibration."""
