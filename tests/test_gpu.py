"""What the GPU path does, with ONNX Runtime's CPU provider standing where CUDA's would."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import skimage.data
from builders import save

import endcap
from endcap.core.boxes import iou
from endcap.core.pixels import stretched
from endcap.models import cuda, detector, features, people, runtime, verifier
from endcap.models.batching import Batcher

NETWORKS = detector.shipped_detector, features.feature_network, verifier.verifier_network, people.person_network


@pytest.fixture
def use(monkeypatch):
    """Switches the device, and forgets what was compiled for the last."""

    def use(device, provider="CPUExecutionProvider"):
        monkeypatch.setenv("ENDCAP_DEVICE", device)
        monkeypatch.setattr(cuda, "PROVIDER", (provider, {}))
        for network in (*NETWORKS, runtime._warn_once):
            network.cache_clear()

    yield use
    use("auto")


def test_an_audit_is_the_same_on_both_runtimes(use, shelf, catalog, tmp_path):
    photos = [save(tmp_path / f"{number}.png", shelf.pixels) for number in range(2)]
    expected = endcap.audit(photos, catalog).facings
    use("cuda")
    found = endcap.audit(photos, catalog).facings
    assert isinstance(detector.shipped_detector()._compiled, cuda.Session)
    assert [facing.sku for facing in found] == [facing.sku for facing in expected] and len(found) == 16
    assert np.allclose([facing.box for facing in found], [facing.box for facing in expected], atol=0.2)


def test_the_person_detector_finds_the_same_people_alone_and_in_a_batch(use):
    pictures = [stretched(skimage.data.astronaut()[:, ::step], 256, 256) for step in (1, -1)]
    expected = [people.find_people(pixels) for pixels in pictures]
    use("cuda")
    alone = [people.find_people(pixels) for pixels in pictures]
    for (boxes, chances), (old_boxes, old_chances) in zip(alone, expected, strict=True):
        assert min(chances.max(), old_chances.max()) > 0.9
        assert iou(boxes[[chances.argmax()]], old_boxes[[old_chances.argmax()]]) > 0.9
    together, _ = people.person_network()(np.stack(pictures), people._position_codes(8, 8).repeat(2, 0))
    assert np.allclose(together[..., 1], [chances for _, chances in alone], atol=1e-3)


@pytest.mark.parametrize("fails", [False, True])
def test_calls_that_wait_go_together_and_each_gets_its_own_answer(fails):
    batches, free = [], threading.Event()

    def run(inputs):
        batches.append(inputs[0].shape)
        free.wait()
        if fails and len(batches) > 1:
            raise MemoryError
        return [inputs[0] * 2]

    batcher, inputs = Batcher(run), [np.full((n % 3 + 1, n % 2 + 1), n) for n in range(7)]
    with ThreadPoolExecutor(len(inputs)) as pool:
        answers = [pool.submit(batcher, inputs[:1])]
        while not batches:
            free.wait(0.01)
        answers += [pool.submit(batcher, [values]) for values in inputs[1:]]
        while len(batcher._waiting) < 6:
            free.wait(0.01)
        free.set()
    assert sorted(batches) == [(1, 1), (6, 1), (6, 2)]
    for answer, values in zip(answers[1:], inputs[1:], strict=True):
        assert isinstance(answer.exception(), MemoryError) if fails else np.array_equal(answer.result()[0], 2 * values)


def test_a_gpu_that_does_not_start_is_an_error_only_if_it_was_asked_for(use, monkeypatch, caplog):
    monkeypatch.setattr(runtime.shutil, "which", lambda program: program)
    use("auto", "AbsentExecutionProvider")
    assert not isinstance(verifier.verifier_network().ready()._compiled, cuda.Session)
    assert "working on the CPU" in caplog.text
    use("auto")
    assert isinstance(verifier.verifier_network().ready()._compiled, cuda.Session)
    for device, message in (("cuda", "gpu extra"), ("tpu", "choose from")):
        use(device, "AbsentExecutionProvider")
        with pytest.raises(endcap.EndcapError, match=message):
            verifier.verifier_network().ready()
