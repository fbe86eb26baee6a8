"""Our figures beside known ones: `python -m benchmarks.known_values`.

Unless a source is named, a known value comes from a separate solver that shares no code with this
one. The tests hold all that are not marked slow.
"""

import sys
from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

import sim
from sim.model.situations import Situations
from sim.policy.points import PointsPolicy
from sim.solver.table.last_turns import LastTurnPolicy

Rules = sim.Rules


class Known(NamedTuple):
    what: str
    compute: Callable[[], Any]
    value: Any
    tolerance: float = 1e-8
    published: str = ""
    slow: bool = False
    digits: int = 10
    """Of a chance, as far as it is known."""


def turn_points(preset: str) -> float:
    return PointsPolicy(Rules.load(preset)).mean_points()


def bank_at(preset: str) -> list[int | None]:
    return list(PointsPolicy(Rules.load(preset)).bank_at().values())


def first_player_win(preset: str, **keys: object) -> float:
    return sim.solve(Rules.load(preset, **keys)).first_player_win


def by_seat(*bots: object) -> list[float]:
    first = sim.evaluate(bots).results.iloc[0]
    return [*first["by_seat"], first["win_rate"]]


@cache
def response_by_seat(victim: str) -> list[float]:
    return by_seat(sim.audit(victim).best_response, victim)


def _turn(preset: str, points: float, totals: list[int], published: str = "") -> list[Known]:
    return [
        Known(f"{preset}: points per turn", partial(turn_points, preset), points, 5e-7, published),
        Known(f"{preset}: bank from, by dice", partial(bank_at, preset), totals),
    ]


def _game(preset: str, chance: float, **keys: object) -> Known:
    changes = (f"{key}={getattr(value, '__name__', value)}".lower() for key, value in keys.items())
    rules = ", ".join([preset, *changes])
    return Known(f"{rules}: first player", partial(first_player_win, preset, **keys), chance)


def _three(preset: str, seats: list[float], **keys: object) -> Known:
    rules, name = Rules.load(preset, **keys), [preset, *(f"{k}={v}" for k, v in keys.items())]
    solved = partial(sim.solve, rules, players=3)
    what = f"{', '.join(name)}: three players by seat"
    return Known(what, lambda: solved().by_seat, seats, 1e-5, slow=rules.target > 2000, digits=5)


def last_turn_of_five() -> list[float]:
    """700 in hand on 9,400, with four dice; three on 9,500 are to come, and 10,000 leads."""
    alike = {"four_of_a_kind": 1000, "five_of_a_kind": 2000, "six_of_a_kind": 3000}
    policy = LastTurnPolicy(Rules.load(entry=500, final_round=True, **alike))
    table = Situations.at(np.array([[9400, 9500, 9500, 9500, 10_000]]) // 50)
    worth = policy.worth(table, np.array([700 // 50]), policy.hands.with_dice(np.array([4])))
    return np.concatenate(worth).tolist()


def two_fives(thrown: tuple[int, ...], keeps: list[sim.Keep]) -> list[sim.Keep]:
    return [*keeps, sim.Keep((5,), 100)] if thrown[5] >= 2 else keeps


def one_or_two_dice(total: int, dice: int) -> bool:
    return dice <= 2


def sets_roll_on(thrown: tuple[int, ...], keeps: list[sim.Keep]) -> list[sim.Keep]:
    def is_set(keep: sim.Keep) -> bool:
        return len(keep.dice) >= 3 and len(set(keep.dice)) == 1

    return [sim.Keep(keep.dice, keep.points, must_roll=is_set(keep)) for keep in keeps]


def pig(thrown: tuple[int, ...], keeps: list[sim.Keep]) -> list[sim.Keep]:
    return [sim.Keep((face,), face) for face in range(2, 7) if thrown[face]]


def wavering(turn: sim.Turn) -> float:
    return min(1.0, turn.total / 600)


def _by_chance(bot: object, chances: list[float]) -> Known:
    def first_and_second() -> list[float]:
        match = sim.evaluate([bot, "threshold:300"], rules=sim.Rules(target=2000))
        return list(match.results["by_seat"][0])

    name = getattr(bot, "__name__", bot)
    return Known(f"target=2000, {name} v threshold:300: first, second", first_and_second, chances)


def _in_time(preset: str, chance: float, published: str = "", **keys: object) -> Known:
    solved = partial(sim.solve, Rules.load(preset, rounds=10, **keys), players=1)
    name = ", ".join([preset, *(f"{key}={value}" for key, value in keys.items()), "rounds=10"])
    return Known(f"{name}: in time alone", lambda: solved().reach, chance, published=published)


_DOUBLED = dict.fromkeys(["four_of_a_kind", "five_of_a_kind", "six_of_a_kind"], "double")
_HOUSE_RULES: list[tuple[float, dict[str, object]]] = [
    (0.5837532053, {"full_house": 1500}),
    (0.5663184425, {"must_keep": True}),
    (0.5677008004, {"exact_target": True}),
    (0.5339694814, {"exact_target": True, "must_keep": True}),
    (0.5740930192, {"piggyback": True}),
    (0.5763186906, {"piggyback": True, "entry": 500}),
    (0.5585844065, {"piggyback": True, "exact_target": True}),
    (0.5708660360, {"grow_sets": True, **_DOUBLED}),
    (0.5735969264, {"edit_keeps": two_fives}),
    (0.5706073297, {"may_bank": one_or_two_dice}),
    (0.5659733174, {"edit_keeps": sets_roll_on}),
    (0.4618997161, {"equal_turns": True}),
    (0.4652770758, {"equal_turns": True, "entry": 500}),
    (0.4910390457, {"rounds": 3}),
]


def throwing(dice: int, total: int, goal: str, preset: str = "classic") -> float:
    moves = sim.advise(throwing=dice, total=total, goal=goal, rules=preset).moves
    return moves.set_index("action")["value"]["roll"]


def _loaded_turn(loadout: str, points: float) -> Known:
    odds = partial(sim.dice, loadout, rules="kingdom-come")
    what = f"kingdom-come, {loadout}: points per turn"
    return Known(what, lambda: odds().turn_points, points, 5e-7)


def _loaded_alone(loadout: str, turns: float) -> Known:
    solved = partial(sim.solve, Rules.load("kingdom-come", target=2000), players=1, loadout=loadout)
    what = f"kingdom-come, target=2000, {loadout}: fewest turns alone"
    return Known(what, lambda: solved().turns, turns)


def _loaded_match(own: str, rival: str, chances: list[float], **keys: object) -> Known:
    def first_and_second() -> list[float]:
        solution = sim.solve(Rules.load("kingdom-come", **keys), loadout=own, rival_loadout=rival)
        return [solution.first_player_win, solution.second_player_win]

    name = ["kingdom-come", *(f"{k}={v}" for k, v in keys.items()), f"{own} v {rival}"]
    return Known(f"{', '.join(name)}: first, second", first_and_second, chances)


KNOWN = [
    *_turn("classic", 562.447440, [300, 250, 450, 1000, 2950, 17500]),
    *_turn("minimal", 446.571440, [250, 250, 400, 1000, 2900, 10050]),
    *_turn("playmonster", 542.063244, [300, 250, 400, 950, 2800, 16800], "542.06324 (Krock)"),
    *_turn("kingdom-come", 564.437620, [300, 250, 450, 1050, 3400, 12950]),
    Known(
        "zilch: points per turn",
        partial(turn_points, "zilch"),
        620.854672,
        5e-7,
        "620.855 (Busche)",
    ),
    Known("zilch: bank from, with six dice", lambda: bank_at("zilch")[5], None),
    _game("classic", 0.5304227609),
    _game("minimal", 0.5369530318),
    Known(
        "minimal: fairest head start",
        lambda: sim.solve("minimal").fair_head_start,
        200,
        published="200 (Busche and Neller)",
    ),
    Known(
        "minimal: first player, 200 behind",
        lambda: sim.solve("minimal").win_chance(0, 200),
        0.5040021883,
    ),
    _game("quick", 0.5432463241),
    _game("quick", 0.5418093041, entry=500),
    _game("quick", 0.5389952872, four_twos_wipe=True),
    _game("quick", 0.5431901172, six_of_a_kind_wins=True),
    _game("classic", 0.5606040460, target=2000, final_round=True),
    _game("classic", 0.5726324125, target=2000, hot_dice="forced"),
    *(_game("classic", chance, target=2000, **keys) for chance, keys in _HOUSE_RULES),
    _game("classic", 0.4104718515, target=4000, rounds=1),
    _game("classic", 0.5806098231, target=1500, farkle_penalty=100, penalty_after=1),
    _game("classic", 0.5305927253, target=100, dice=1, edit_keeps=pig)._replace(
        published="53.06% (Neller and Presser)"
    ),
    Known(
        "classic, edit_keeps=sets_roll_on: points per turn",
        lambda: PointsPolicy(Rules(edit_keeps=sets_roll_on)).mean_points(),
        527.734266,
        5e-7,
    ),
    _in_time("classic", 0.0526499724),
    _in_time("facebook", 0.0144625135, "1.446% (judebert.com)", target=10_500),
    _game("facebook", 0.5348702618)._replace(
        tolerance=1e-6, published="53.487% (Busche)", slow=True
    ),
    Known(
        "threshold:300 v threshold:500: first, second, mean",
        partial(by_seat, "threshold:300", "threshold:500"),
        [0.6358356766, 0.5858858197, 0.6108607482],
    ),
    Known(
        "dynamic-programming v expected-value",
        partial(by_seat, "dynamic-programming", "expected-value"),
        [0.5487515063, 0.4869560941, 0.5178538002],
    ),
    Known(
        "best response v expected-value",
        partial(response_by_seat, "expected-value"),
        [0.5503342558, 0.4885015378, 0.5194178968],
    ),
    Known(
        "best response v threshold:300",
        partial(response_by_seat, "threshold:300"),
        [0.7441986589, 0.6918635155, 0.7180310872],
    ),
    Known(
        "threshold:300, 500 and 1000 at one table",
        lambda: list(
            sim.evaluate([f"threshold:{n}" for n in (300, 500, 1000)]).results["win_rate"]
        ),
        [0.4734787711, 0.3115132149, 0.2150080140],
    ),
    _by_chance(wavering, [0.5308715750, 0.3870161300]),
    _by_chance("threshold:300~0.1", [0.5393471001, 0.3898551718]),
    _by_chance("threshold:300~1", [0.1491803159, 0.0988387462]),
    _three("classic", [0.45886, 0.31911, 0.22202], target=1000),
    _three("classic", [0.41056, 0.32528, 0.26417], target=2000),
    _three("classic", [0.40863, 0.32605, 0.26532], target=2000, entry=500),
    _three("quick", [0.37733, 0.33048, 0.29219]),
    Known(
        "a last turn of five: bank, throw",
        last_turn_of_five,
        [0.1465514, 0.2013427],
        5e-8,
        digits=7,
    ),
    Known("classic: fewest turns alone", lambda: sim.solve(players=1).turns, 18.6909281907),
    Known("classic: reaching 1,000 in a turn", partial(throwing, 6, 0, "reach:1000"), 0.3013505528),
    Known(
        "classic: points of throwing three dice on 400",
        partial(throwing, 3, 400, "points"),
        401.831336,
        5e-7,
    ),
    Known(
        "playmonster: points of throwing two dice on 1,000",
        partial(throwing, 2, 1000, "points", "playmonster"),
        652.766740,
        5e-7,
        "652.76674 (Krock)",
    ),
    _loaded_turn("weighted", 765.538674),
    _loaded_turn("3xodd+2xheavenly-kingdom", 1097.093698),
    _loaded_turn("devils-head", 654.217598),
    _loaded_turn("weighted+odd+lucky+pie+strip+devils-head", 1360.139999),
    _loaded_turn("tengris", 759.974728),
    _loaded_turn("6xpainted", 1805.230167),
    _loaded_turn("6xholy-trinity", 705.435448),
    _loaded_alone("ordinary", 4.2657554150),
    _loaded_alone("2xweighted", 2.3964026021),
    _loaded_match("2xweighted", "ordinary", [0.9081690635, 0.8418855224]),
    _loaded_match("2xheavenly-kingdom+odd", "2xodd", [0.6577195951, 0.4848211116], target=2000),
]


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _shown(value: Any, digits: int) -> str:
    return ", ".join(
        "never" if v is None else f"{v:.{digits}f}" if v < 1 else f"{v:.6f}" if v % 1 else str(v)
        for v in _listed(value)
    )


def main() -> int:
    print("| what | ours | known | published |\n| --- | --- | --- | --- |")
    wrong = 0
    for known in KNOWN:
        ours = known.compute()
        pairs = zip(_listed(ours), _listed(known.value), strict=True)
        agrees = all(a == b or abs(a - b) <= known.tolerance for a, b in pairs)
        wrong += not agrees
        found, expected = (_shown(each, known.digits) for each in (ours, known.value))
        cells = known.what, found if agrees else f"{found} WRONG", expected
        print(f"| {' | '.join(cells)} | {known.published} |", flush=True)
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
