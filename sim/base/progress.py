"""Progress and notices, on standard error."""

import logging
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from sim.base.prose import printable


def notice(message: str) -> None:
    logging.getLogger("dice10000").warning("note: %s", printable(message))


@contextmanager
def progress(task: str, total: int | None, unit: str) -> Iterator[Callable[[int], object]]:
    """Yield a function that advances a bar, shown in terminals and notebooks after a second."""
    from tqdm import tqdm

    watched = sys.stderr.isatty() or "ipykernel" in sys.modules
    wanted = os.environ.get("DICE10000_PROGRESS", "1" if watched else "0") != "0"
    with tqdm(
        desc=printable(task),
        total=total,
        unit=f" {unit}",
        unit_scale=bool(total and total > 9999),
        delay=1,
        leave=False,
        disable=not wanted,
        dynamic_ncols=True,
    ) as bar:
        yield bar.update
