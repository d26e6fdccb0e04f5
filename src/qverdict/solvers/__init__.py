"""Support vector solvers on a Gram matrix, for quantum and classical kernels alike."""
