"""Works on several pictures at once."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from threadpoolctl import threadpool_limits

from endcap.core.errors import BadFileError
from endcap.core.product import Problem
from endcap.core.progress import Item, Progress

Result = TypeVar("Result")
_WORKERS = min(4, max(2, (os.cpu_count() or 1) // 2))


def each(
    work: Callable[[Item], Result], items: Sequence[Item], progress: Progress, description: str
) -> Iterator[Result | Problem]:
    """Results in order. A bad file fails alone, and only a few results wait in memory."""

    def attempt(item: Item) -> Result | Problem:
        try:
            return work(item)
        except BadFileError as error:
            return error.problem

    # Our matrices are small: more BLAS threads would only spin against the network's.
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(_WORKERS) as pool:
        waiting: deque[Future[Result | Problem]] = deque(pool.submit(attempt, item) for item in items[:_WORKERS])
        for done, _ in enumerate(progress(items, description)):
            if done + _WORKERS < len(items):
                waiting.append(pool.submit(attempt, items[done + _WORKERS]))
            yield waiting.popleft().result()
