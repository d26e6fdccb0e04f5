"""The least-squares QSVM, in its published form and with prototypes."""
