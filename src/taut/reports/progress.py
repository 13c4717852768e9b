"""A progress bar, where there is a terminal to show it."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_bar(title: str, advice: str = "") -> Iterator[Callable[[int, int], None]]:
    """Yields `update(finished, total)`. `advice` is for a user who interrupts."""
    if not sys.stderr.isatty():
        yield lambda finished, total: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    bar = Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=4)
    task = bar.add_task(title, total=None)

    def update(finished: int, total: int) -> None:
        # Its thread starts only now, so the caller may fork first.
        bar.start()
        bar.update(task, completed=finished, total=total)

    try:
        yield update
    except KeyboardInterrupt:
        bar.console.print(f"Interrupted. {advice}")
        raise
    finally:
        bar.stop()
