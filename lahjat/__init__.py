"""Real-time Arabic dialect tagging. docs/python.md describes what is exported here.

Each name is imported on first use, so the model side never loads Faust, aiokafka or redis-py.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
