import numpy as np

import sim


def test_perfect_play_banks_later_when_behind():
    thresholds = sim.solve().thresholds(3)
    assert thresholds.loc[6000, 1000] < thresholds.loc[3000, 3000] < thresholds.loc[1000, 6000]
    assert np.isnan(thresholds.loc[9000, 9950])
