"""A loadout as saved runs and games hold it, with weights that outlast its dice's names."""

from sim.rulebook.dice import Die, Loadout


def write(loadout: Loadout) -> list[dict[str, str]]:
    return [{"name": die.name, "weights": "/".join(map(str, die.weights))} for die in loadout]


def read(dice: list[dict[str, str]]) -> Loadout:
    weights = ((die["name"], map(int, die["weights"].split("/"))) for die in dice)
    return Loadout(Die(name, (joker, *faces)) for name, (*faces, joker) in weights)
