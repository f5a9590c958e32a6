"""The `lahjat` command: arguments and printing."""

from .app import main

__all__ = ["main"]
