"""Letting Ctrl-C through while another library works."""

from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def interruptibly(work: Callable[[], T], *, is_long: bool) -> T:
    """`work` must release the GIL. After Ctrl-C it runs to its end on another thread, and is thrown away."""
    if not is_long:
        return work()
    try:
        from concurrent.futures import ThreadPoolExecutor, wait

        pool = ThreadPoolExecutor(1, "shadecast")
        try:
            future = pool.submit(work)
        finally:
            pool.shutdown(wait=False)
    except RuntimeError:  # no thread can start once the interpreter is exiting
        return work()
    while not future.done():  # the signal may reach another thread, which would not end the wait
        wait([future], timeout=0.05)
    return future.result()
