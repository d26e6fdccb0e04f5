"""The objects that runs return, and that results folders open as."""
