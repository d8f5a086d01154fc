"""Where the trainer reports what it is doing."""

from datetime import timedelta

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)


def progress_bar() -> Progress:
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    return Progress(*columns, console=console, speed_estimate_period=300, refresh_per_second=2)


def time_left(progress: Progress) -> str:
    """For the end of a log line, since a log file shows no bar."""
    seconds = progress.tasks[0].time_remaining
    return f"  {timedelta(seconds=seconds)} left" if seconds else ""
