"""Restore pictures, video and MRI with Bayesian tensor models."""

import lazy_loader

__version__ = "0.4.0"
# The names in __init__.pyi load on first use, so that the command is ready for Ctrl-C before numpy is.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
