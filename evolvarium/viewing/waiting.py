"""Keeping a window alive, and its viewer informed, through slow work."""

import itertools
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait

from evolvarium.core.arrays import Array
from evolvarium.viewing.canvas import GREY, INK, MIST, Canvas
from evolvarium.viewing.window import QUIT_KEYS, Window

UNNOTICED_SECONDS = 0.2
NOTICE_RATE = 5  # frames a second
FIRST_SIZE = 960, 528
DOTS = 3
REASON = "The first time, its code is compiled, which takes a while."


def behind_notice[Result](window: Window, what: str, prepare: Callable[[], Result]) -> Result:
    """The result of `prepare`, which runs in another thread and so must not draw."""
    with ThreadPoolExecutor(1) as thread:
        result = thread.submit(prepare)
        wait([result], UNNOTICED_SECONDS)
        for beat in itertools.count():
            if result.done() or window.dismissed:
                break
            notice = _notice(what, window.frame_size or FIRST_SIZE, beat)
            if QUIT_KEYS.intersection(window.show(notice, NOTICE_RATE)):
                window.close()
    return result.result()


def _notice(what: str, size: tuple[int, int], beat: int) -> Array:
    canvas, x, y = Canvas(*size), size[0] / 2, size[1] / 2
    canvas.text(f"Preparing {what}", (x, y - 40), 40, anchor="center")
    canvas.text(REASON, (x, y), 24, GREY, "center")
    for dot in range(DOTS):
        canvas.disc(INK if dot == beat % DOTS else MIST, (x + 24 * (dot - 1), y + 44), 6)
    return canvas.frame()
