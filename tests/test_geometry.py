"""Boxes, cutting and suppression."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from endcap.core.boxes import around, as_boxes, corners, iou, share_inside
from endcap.core.pixels import cut
from endcap.shelf import suppression

seeded = settings(derandomize=True, deadline=None, max_examples=80)
box = st.tuples(st.integers(0, 60), st.integers(0, 60), st.integers(5, 40), st.integers(5, 40))
boxes = st.lists(box, min_size=1, max_size=9).map(lambda rows: as_boxes([(x, y, x + w, y + h) for x, y, w, h in rows]))


@seeded
@given(boxes)
def test_overlaps_equal_a_count_of_pixels(boxes):
    masks = np.zeros((len(boxes), 100, 100), int)
    for mask, (x0, y0, x1, y1) in zip(masks, boxes.astype(int), strict=True):
        mask[y0:y1, x0:x1] = 1
    shared, union = ((operation(masks[:, None], masks)).sum((2, 3)) for operation in (np.minimum, np.maximum))
    assert iou(boxes, boxes) == pytest.approx(shared / union)
    assert share_inside(boxes, boxes) == pytest.approx(shared / masks.sum((1, 2))[:, None])
    assert (around(corners(boxes)) == boxes).all()


@seeded
@given(boxes)
def test_cutting_a_box_at_its_own_size_is_slicing(boxes):
    pixels = np.random.default_rng(0).integers(0, 255, (100, 100, 3), np.uint8)
    x0, y0, x1, y1 = boxes[0].astype(int)
    assert np.abs(cut(pixels, corners(boxes[0]), x1 - x0, y1 - y0).astype(int) - pixels[y0:y1, x0:x1]).max() <= 1


@seeded
@given(boxes, st.randoms(use_true_random=False))
def test_graph_suppression_finds_the_heaviest_set_without_conflicts(boxes, random):
    scores, everyone = np.array([random.uniform(0.1, 1) for _ in boxes]), range(len(boxes))
    inside = share_inside(boxes, boxes)

    def allowed(rows):
        return all(max(inside[a, b], inside[b, a]) <= suppression.CONFLICT_SHARE for a, b in combinations(rows, 2))

    kept = suppression.graph(boxes, scores, np.arange(len(boxes)))
    best = max(
        scores[list(rows)].sum() for size in everyone for rows in combinations(everyone, size + 1) if allowed(rows)
    )
    assert allowed(kept)
    assert scores[kept].sum() == pytest.approx(best)


def test_graph_suppression_keeps_a_stack_that_greedy_loses():
    stack = as_boxes([[0, 0, 100, 100], [0, 100, 100, 200], [0, 0, 100, 200]])
    scores, labels = np.array([0.8, 0.8, 0.9]), np.zeros(3)
    assert sorted(suppression.graph(stack, scores, labels)) == [0, 1]
    assert list(suppression.greedy(stack, scores, labels)) == [2]


def test_agreeing_boxes_outweigh_one_higher_score():
    rivals = as_boxes([[0, 0, 100, 100], [4, 0, 104, 100], [8, 0, 108, 100], [20, 0, 120, 100]])
    assert list(suppression.graph(rivals, np.array([0.7, 0.7, 0.7, 0.8]), np.array([1, 1, 1, 2]))) == [1]
