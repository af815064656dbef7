"""Timing, and printing it as rows of a table."""

import statistics
import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

Job = Callable[[], Any]
#: The course's times and the peer's, in milliseconds.
Times = tuple[Sequence[float], Sequence[float]]


def measure_milliseconds(job: Job, calls: int = 1) -> float:
    start_time = time.perf_counter()
    for _ in range(calls):
        job()
    return 1000 * (time.perf_counter() - start_time) / calls


def time_alternately(job: Job, peer_job: Job, repeats: int = 9) -> Times:
    """Time both alternately. A quick job is called many times for each reading."""
    calls = [max(1, int(10 / measure_milliseconds(each))) for each in (job, peer_job)]
    readings: list[float] = []
    for _ in range(2 * repeats):
        index = len(readings) % 2
        # After its work, a library's threads spin for a while on the core that the other needs.
        time.sleep(0.15)
        readings.append(measure_milliseconds((job, peer_job)[index], calls[index]))
    return readings[::2], readings[1::2]


def verify_and_time(job: Job, peer_job: Job, repeats: int = 7, tolerance: float = 1e-6) -> Times:
    """Check that both give the same numbers, then time them."""
    np.testing.assert_allclose(job(), peer_job(), tolerance, tolerance / 1000)
    return time_alternately(job, peer_job, repeats)


def format_number(value: float) -> str:
    return f"{float(f'{value:.3g}'):,g}"


def format_spread(times: Sequence[float]) -> str:
    """The median, with the least and the greatest."""
    extremes = (
        f" ({format_number(min(times))} to {format_number(max(times))})" if len(times) > 1 else ""
    )
    return format_number(statistics.median(times)) + extremes


def print_header(*columns: str) -> None:
    columns = columns or ("Work; peer", "Ours, ms", "Peer, ms", "Times as fast")
    print(f"\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|")


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def format_ratio(times: Times) -> str:
    """The peer's median time over the course's, in bold if it is below 1."""
    value = float(f"{statistics.median(times[1]) / statistics.median(times[0]):.2g}")
    return f"**{value:g}**" if value < 1 else f"{value:,g}"


def print_comparison(title: str, times: Times) -> None:
    print_row(title, *map(format_spread, times), format_ratio(times))


def benchmark_pair(title: str, job: Job, peer_job: Job, **options: Any) -> None:
    print_comparison(title, verify_and_time(job, peer_job, **options))


def print_two_sizes_header(work: str) -> None:
    print_header(work, "Small: ours, ms", "Times as fast", "Large: ours, ms", "Times as fast")


def print_two_sizes(title: str, small: Times, large: Times) -> None:
    print_row(
        title,
        format_spread(small[0]),
        format_ratio(small),
        format_spread(large[0]),
        format_ratio(large),
    )
