"""Tests of parallel execution and cancellation."""

import pytest

from clusterviz.core.parallel import get_thread_count, map_in_parallel, map_slices
from clusterviz.core.progress import CancelledError, ProgressMonitor


def test_slices_cover_the_rows_in_order():
    slices = map_slices(lambda row_slice: row_slice, 1_000_003, 500)
    assert [row_slice.start for row_slice in slices] == [0] + [
        row_slice.stop for row_slice in slices[:-1]
    ]
    assert slices[-1].stop == 1_000_003


def test_cancellation_stops_every_thread():
    monitor = ProgressMonitor()
    processed_items = []

    def record_and_cancel(item):
        processed_items.append(item)
        monitor.cancelled = True

    with monitor.activate_monitor(), pytest.raises(CancelledError):
        map_in_parallel(record_and_cancel, range(1000))
    assert 1 <= len(processed_items) <= get_thread_count()
