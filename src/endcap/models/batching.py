"""Gathers the calls that threads make to one network, since a GPU takes many pictures in about the time of one."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field

import numpy as np

from endcap.core.arrays import Array

_MOST_CALLS, _MOST_BYTES = 32, 32_000_000


@dataclass(eq=False)
class _Call:
    inputs: Sequence[Array]
    result: Future[list[Array]] = field(default_factory=Future)

    @property
    def shapes(self) -> list[tuple[int, ...]]:
        return [values.shape[1:] for values in self.inputs]


class Batcher:
    """Nobody waits for a batch to fill: calls of one shape that arrive during a run go together in the next."""

    def __init__(self, run: Callable[[list[Array]], list[Array]]) -> None:
        self._run, self._waiting, self._turn = run, list[_Call](), threading.Lock()

    def __call__(self, inputs: Sequence[Array]) -> list[Array]:
        self._waiting.append(own := _Call(inputs))
        with self._turn:
            if not own.result.done():
                alike = [call for call in self._waiting.copy() if call is not own and call.shapes == own.shapes]
                self._answer([own, *alike[: min(_MOST_CALLS - 1, _MOST_BYTES // max(1, inputs[0].nbytes))]])
        return own.result.result()

    def _answer(self, calls: list[_Call]) -> None:
        for call in calls:
            self._waiting.remove(call)
        try:
            outputs = self._run([np.concatenate(same) for same in zip(*(call.inputs for call in calls), strict=True)])
        except BaseException as error:  # Every caller must hear of it, or would wait for ever.
            for call in calls:
                call.result.set_exception(error)
            return
        end = 0
        for call in calls:
            start, end = end, end + len(call.inputs[0])
            call.result.set_result([values[start:end] for values in outputs])
