"""Networks of light modes."""
