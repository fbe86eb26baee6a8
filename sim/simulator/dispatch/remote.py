"""What runs in another process: playing a span, and checking that a worker has our code."""

import pickle
from collections.abc import Callable
from typing import Any

from sim.base import own_code
from sim.base.errors import BotError
from sim.base.version import __version__


def play(field: Any, *arguments: object) -> object:
    """`field.play`, whose error can always be sent back when a bot fails."""
    try:
        return field.play(*arguments)
    except BotError as error:
        # Once Dask is imported, an error is pickled with its cause, which may hold anything.
        bare = BotError(error.bot, error.problem)
    raise bare


def task() -> Callable[[bytes, bytes], object]:
    """`play` for a cluster, as a function of the pickled field and the pickled arguments.

    It is nested, and so is sent by value: the scheduler and the worker may lack this package.
    Every task checks, because workers may join at any time.
    """
    # Clones at different commits share a version number, and may not play alike.
    wanted, digest = __version__, own_code.digest()

    def play_span(field: bytes, arguments: bytes) -> object:
        from distributed import get_worker

        def unfit(problem: str) -> ImportError:
            return ImportError(f"the worker at {get_worker().address} {problem}")

        try:
            from sim.base.version import __version__ as found
        except ImportError:
            raise unfit(f"lacks dice10000; install {wanted} there") from None
        if found != wanted:
            raise unfit(f"has dice10000 {found}; install {wanted} there")
        try:
            from sim.base import own_code
            from sim.simulator.dispatch import remote

            is_same = own_code.digest() == digest
        except ImportError:
            is_same = False
        if not is_same:
            raise unfit(f"has other code as dice10000 {found}; install the same copy there")
        return remote.play(pickle.loads(field), *pickle.loads(arguments))

    return play_span
