"""dice10000: a simulator, exact solver and research toolkit for the dice game 10000.

`__init__.pyi` lists the public names. Each is imported when it is first used, so that small
commands start at once.
"""

import lazy_loader

__getattr__, _, __all__ = lazy_loader.attach_stub(__name__, __file__)
__all__ = [name for name in __all__ if name != "rl"]  # `import *` must work without that extra


def __dir__() -> list[str]:
    return __all__
