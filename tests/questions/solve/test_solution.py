import pytest

import sim

STRONG = {"rules": sim.Rules.load("kingdom-come", target=2000), "loadout": "6xweighted"}


def test_the_map_shows_where_higher_totals_are_thrown_on():
    rules = sim.Rules(target=2000, final_round=True)
    solution = sim.solve(rules)
    lowest, highest = solution.thresholds(3), solution.throw_on(3)
    exceptions = highest.stack().dropna()
    assert len(exceptions) > 20
    for (score, rival), total in exceptions.iloc[::7].items():
        assert total > lowest.loc[score, rival]
        moves = sim.advise(throwing=3, total=int(total), scores=[score, rival], rules=rules).moves
        assert moves["action"][0] == "roll"
    ax = solution.plot_thresholds(dice=3)
    (hatched,) = ax.patches
    middles = {tuple(cell[:4].mean(axis=0)) for cell in hatched.get_path().to_polygons()}
    assert middles == set(exceptions.index)
    assert "higher totals" in ax.get_legend().get_texts()[-1].get_text()


def test_a_report_on_loaded_dice_is_about_their_match(tmp_path):
    solution = sim.solve(**STRONG, out=tmp_path)
    page = " ".join(str(solution).split())
    assert "To win, the lowest total to bank" in page
    assert max(filter(None, solution.bank_at.values())) > 2000
    assert "past 2,000" in page
    assert solution.thresholds(3).isna().to_numpy().all()
    assert not (tmp_path / "thresholds.png").exists()
    assert (tmp_path / "win_chances.png").exists()


@pytest.mark.parametrize("side", ["loadout", "rival_loadout"])
def test_a_head_start_is_called_fairest_only_if_it_is_fair(side):
    page = " ".join(str(sim.solve(STRONG["rules"], **{side: "6xweighted"})).split())
    assert "No head start for ordinary dice, moving second, makes the game even" in page
    assert "fairest" not in page
    assert "The fairest head start" in str(sim.solve(STRONG["rules"]))
