"""Scoring against COCO labels."""

import json

import pytest

import endcap
from endcap.core.audit import PhotoAudit


def labels_of(tmp_path, packs, ignored=(), files=("a.jpg",)):
    """The packs, each a SKU and its left edge, are all in the first photo."""
    notes = [{"image_id": 0, "category_id": sku, "bbox": [x, 0, 10, 10]} for sku, x in packs]
    notes += [{"image_id": 0, "category_id": "a", "bbox": [x, 0, 30, 10], "iscrowd": 1} for x in ignored]
    images = [{"id": number, "file_name": file} for number, file in enumerate(files)]
    coco = {"images": images, "categories": [{"id": sku, "name": sku} for sku in "ab"], "annotations": notes}
    (tmp_path / "labels.json").write_text(json.dumps(coco))
    return tmp_path / "labels.json"


def photo_of(finds, file="photos/a.jpg"):
    return PhotoAudit(
        file, 9999, 10, tuple(endcap.Facing((x, 0, x + 10, 10), sku, score, "named") for sku, x, score in finds)
    )


def test_a_worked_example(tmp_path):
    labels = labels_of(tmp_path, [("a", 0), ("a", 20), ("b", 40), ("b", 60)], ignored=[100])
    right, twice, wrong_name, excused, unnamed = (
        ("a", 0, 0.95),
        ("a", 1, 0.92),
        ("b", 20, 0.8),
        ("a", 105, 0.99),
        (None, 60, 0.9),
    )
    audit = endcap.Audit((photo_of([right, twice, wrong_name, ("b", 41, 0.7), excused, unnamed]),))
    scores = endcap.evaluate(audit, labels)
    assert (scores.f1, scores.precision, scores.recall, scores.map) == (0.5, 0.5, 0.5, 0.375)
    assert (scores.false_detection_chance, scores.confident_precision) == (1, 0.5)
    assert endcap.evaluate(audit, labels, by_sku=False).recall == 1


def test_400_facings_given_their_truth_score_perfectly(tmp_path):
    packs = [("a", 10 * n) for n in range(400)]
    scores = endcap.evaluate(endcap.Audit((photo_of([(*pack, 1.0) for pack in packs]),)), labels_of(tmp_path, packs))
    assert scores.map == scores.f1 == 1


def test_no_finds_have_no_precision(tmp_path):
    scores = endcap.evaluate(endcap.Audit((photo_of([]),)), labels_of(tmp_path, [("a", 0)], files=["a.jpg", "b.jpg"]))
    assert (scores.precision, scores.recall, scores.photos_not_audited) == (None, 0, 1)


def test_photos_of_one_name_are_told_apart_by_folder_or_refused(tmp_path):
    audit = endcap.Audit((photo_of([], "x/north/a.jpg"), photo_of([("a", 0, 1.0)], "x/south/a.jpg")))
    assert endcap.evaluate(audit, labels_of(tmp_path, [("a", 0)], files=["South\\A.JPG"])).f1 == 1
    with pytest.raises(endcap.EndcapError, match="could mean"):
        endcap.evaluate(audit, labels_of(tmp_path, [("a", 0)]))


def test_labels_for_other_photos_are_called_that(tmp_path):
    with pytest.raises(endcap.EndcapError, match="none of the audited photos"):
        endcap.evaluate(endcap.Audit((photo_of([], "z.jpg"),)), labels_of(tmp_path, [("a", 0)]))
