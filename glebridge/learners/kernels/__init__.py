"""Kernel ridge regression, solved once for any number of outputs."""
