"""Run kernels on a thread pool that is safe under forks and concurrent callers."""

import multiprocessing
import operator
import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from typing import Any

_ENVIRONMENT_VARIABLE = "COLORCONSTANCY_NUM_THREADS"
_limit: int | None = None


def set_num_threads(count: int | None) -> None:
    """Cap the threads that work on one image, or restore the default with None.

    Results do not depend on the count. Training, and networks on large inputs, follow
    ``torch.set_num_threads``.
    """
    global _limit
    if count is not None and operator.index(count) < 1:
        raise ValueError(f"The thread count is {count}; it must be at least 1.")
    _limit = count


def get_num_threads() -> int:
    """Return how many threads may work on one image.

    Unless `set_num_threads` was called, that is ``COLORCONSTANCY_NUM_THREADS`` if set, 1 in a
    multiprocessing or DataLoader worker, and otherwise the number of CPUs available.
    """
    if _limit is not None:
        return _limit
    if setting := os.environ.get(_ENVIRONMENT_VARIABLE):
        if not setting.isdecimal() or int(setting) < 1:
            raise ValueError(f"{_ENVIRONMENT_VARIABLE}={setting!r} must be a positive integer.")
        return int(setting)
    if multiprocessing.parent_process() is not None:
        return 1
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _pool(size: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(size, thread_name_prefix="colorconstancy")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)  # A fork copies no threads.


def parallel_map[Job, Result](work: Callable[[Job], Result], jobs: Sequence[Job]) -> list[Result]:
    """Return ``[work(job) for job in jobs]``, with help from any idle threads of the pool."""
    if len(jobs) < 2 or (spare := get_num_threads() - 1) == 0:
        return [work(job) for job in jobs]
    results: list[Any] = [None] * len(jobs)
    queue = list(enumerate(jobs))[::-1]

    def drain() -> None:
        try:
            while True:
                try:
                    index, job = queue.pop()
                except IndexError:
                    return
                results[index] = work(job)
        finally:
            queue.clear()  # After an error or Ctrl-C, the other threads stop too.

    helpers = []
    with suppress(RuntimeError):  # No pool takes work once the main thread has ended.
        for _ in range(min(spare, len(jobs) - 1)):
            helpers.append(_pool(spare).submit(drain))
    try:
        drain()
    finally:
        # The caller never waits for a helper that has not started, so calls can nest.
        for helper in helpers:
            if not helper.cancel():
                helper.result()
    return results


def stream_map[Job, Result](
    work: Callable[[Job], Result], jobs: Iterable[Job]
) -> Generator[Result, None, None]:
    """Yield ``work(job)`` in order, from threads that run only a few jobs ahead of the caller."""
    threads = get_num_threads()
    pool = ThreadPoolExecutor(threads, thread_name_prefix="colorconstancy-stream")
    pending: deque[Future[Result]] = deque()
    try:
        for job in jobs:
            pending.append(pool.submit(work, job))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
