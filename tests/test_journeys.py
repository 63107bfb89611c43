import numpy as np
import pytest

import endcap
from endcap.core.traffic import Crossing
from endcap.shoppers.appearance import angled_looks, overhead_looks, unit
from endcap.shoppers.journeys import Handover, JourneyRules, Journeys, Passage
from endcap.synthetic.chance import Dice
from endcap.synthetic.overhead.people import Figure
from endcap.synthetic.overhead.profiles import profile
from endcap.synthetic.overhead.stills import Doorway

A, B, C = np.eye(128)[:3]


def joiner(**rules):
    return Journeys(JourneyRules(entrances=("door/line",), handovers=(Handover(between=("door", "aisle")),), **rules))


def passage(camera, start, look=None, way=None):
    crossings = (Crossing(start + 1, "line", way, 1),) if way else ()
    return Passage(camera, 1, start, start + 2, frozenset([camera]), frozenset([camera]), crossings, look)


def told(journeys, *passages):
    return [(leg.shopper, leg.linked_by) for leg in map(journeys.add, passages)]


def test_people_pass_by_place_and_time_and_looks_are_ignored_by_default():
    legs = told(
        joiner(), passage("door", 0, A, "in"), passage("aisle", 5, B), passage("far", 9, A), passage("door", 60, A)
    )
    assert legs == [(1, "new"), (1, "place"), (2, "new"), (3, "new")]


def test_two_who_walk_together_are_ambiguous_unless_their_looks_may_be_used():
    passages = (
        passage("door", 0, A, "in"),
        passage("door", 0.3, B, "in"),
        passage("aisle", 5, B),
        passage("far", 300, A),
    )
    assert told(joiner(), *passages)[2:] == [(3, "ambiguous"), (4, "new")]
    assert told(joiner(appearance=True), *passages)[2:] == [(2, "appearance"), (1, "appearance")]


def test_someone_who_looks_different_does_not_inherit_a_trip():
    assert told(joiner(appearance=True), passage("door", 0, A, "in"), passage("aisle", 5, C))[1] == (2, "new")


@pytest.mark.parametrize(("hours", "returning"), [(0, None), (1, False), (24, True)])
def test_looks_are_erased_at_the_exit_unless_the_store_remembers(hours, returning):
    journeys = joiner(appearance=True, remember_hours=hours)
    told(journeys, passage("door", 0, A, "in"), passage("door", 100, A, "out"))
    assert len(journeys._people) == bool(hours)
    back = journeys.add(passage("door", 3 * 3600, A, "in"))
    assert (back.shopper, back.returning) == (2, returning)


def test_nobody_is_kept_for_ever():
    journeys = joiner(appearance=True)
    told(journeys, *(passage("door", 600 * n, A, "in") for n in range(100)))
    assert len(journeys._people) < 15


def test_drawn_strangers_are_known_again_from_above_and_from_the_side():
    dice = Dice(5)
    figures, doorways = [Figure.chosen(dice) for _ in range(20)], [Doorway(dice) for _ in range(2)]
    above = [[overhead_looks([way.crop(one, dice) for _ in range(3)]).sum(0) for one in figures] for way in doorways]
    side = [[angled_looks([profile(one, dice) for _ in range(3)]).sum(0) for one in figures] for _ in range(2)]
    for first, second in map(unit, map(np.array, (above, side))):
        assert ((first @ second.T).argmax(1) == np.arange(20)).sum() >= 18


def test_a_misspelt_place_is_named(tmp_path):
    site = '[[cameras]]\nname = "door"\nsource = "x"\n[[journeys.handovers]]\nbetween = ["door", "dor/zone"]\n'
    (tmp_path / "site.toml").write_text(site)
    with pytest.raises(endcap.EndcapError, match="'dor/zone'"):
        endcap.journeys(tmp_path / "site.toml")
