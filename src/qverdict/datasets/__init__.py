"""Tables from files, and the built-in data sets."""
