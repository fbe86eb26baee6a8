"""How sweeps and tuning speak of the settings that cannot be told from the best."""

from collections.abc import Sequence

from sim.base.prose import count
from sim.pages.page import Block, listed


def remark(settings: int, *, exact: bool) -> str:
    """A sentence to follow the finding, if there are any such settings."""
    verb = f"{'ties' if settings == 1 else 'tie'} with" if exact else "cannot be told from"
    return f" {count(settings, 'other setting')} {verb} it." * bool(settings)


def listing(names: Sequence[str], *, exact: bool, most: int = 10) -> list[Block]:
    shown = [*names[:most], *[f"and {count(len(names) - most, 'other')}"] * (len(names) > most)]
    return listed("Tied with the best" if exact else "Too close to the best to call", shown)


def confidence(settings: int, *, exact: bool) -> list[Block]:
    """What a list of so many settings promises, if it comes from simulation."""
    promise = (
        "With 95% confidence, the truly best of the settings tried is the winner or one of these. "
        "More --games would narrow them down."
    )
    return [promise] if settings and not exact else []
