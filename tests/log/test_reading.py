from bisect import bisect_left
from itertools import combinations_with_replacement

from afterdraw.log.reading import first_since
from tests.support.live import make_stream, step


def test_a_time_is_found_in_any_range(service, clock):
    stream, times = make_stream(service), [clock.now] * 2  # its policy and its rubric
    for microseconds in (1, 127, 128, 2**32):  # so that bytes carry, and pass 127
        clock.now += microseconds
        step(service, stream, [{}] * 2)
        times += [clock.now] * 2
    with service.store.database.read() as connection:
        for start, end in combinations_with_replacement(range(len(times) + 1), 2):
            for time in {-1, 2**62, *times, *(time + 1 for time in times)}:
                found = first_since(connection, stream, time, start, end)
                assert found == bisect_left(times, time, start, end)
