"""Text to scores, and scores to a user's label. Nothing here knows of Faust, Kafka or Redis.

`__init__.pyi` lists the exports. Each is imported on first use, so that commands start quickly.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
