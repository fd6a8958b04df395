"""Long jobs, one at a time, that must neither delay the control loop nor wait for ever."""

import hashlib
import os
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait

_TRIAL, _ALLOWED = 0.015, 0.06  # s of work, and the s in which idle time must supply it


class Background:
    """Works on idle time, because a merely nice thread holds the controller up for a scheduler tick now and then.

    On a machine with no idle time that would take minutes, so there a job runs at the node's own priority.
    """

    def __init__(self) -> None:
        self._turns, self._idle = ThreadPoolExecutor(1), ThreadPoolExecutor(1, initializer=_use_idle_time)

    def submit(self, job: Callable[[], None]) -> Future[None]:
        return self._turns.submit(self._run, job)

    def _run(self, job: Callable[[], None]) -> None:
        spare = wait([self._idle.submit(_work, time.monotonic() + _ALLOWED)], _ALLOWED).done
        if spare and spare.pop().result():
            self._idle.submit(job).result()
        else:
            job()


def _use_idle_time() -> None:
    os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))


def _work(deadline: float) -> bool:
    """Whether it was done in time. Hashing lets go of the GIL, which a starved thread must not hold."""
    end, data = time.thread_time() + _TRIAL, bytes(2**20)
    while time.thread_time() < end and time.monotonic() < deadline:
        hashlib.md5(data, usedforsecurity=False)
    return time.thread_time() >= end
