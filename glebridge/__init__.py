"""Multi-label learning on MULAN and MEKA data."""

__version__ = "0.1.0"
