from bisect import bisect_left
from itertools import combinations_with_replacement

from afterdraw.admin.streams import StreamChange, change_stream
from afterdraw.log import reading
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
                found = reading.first_since(connection, stream, time, start, end)
                assert found == bisect_left(times, time, start, end)


def test_headers_are_the_same_in_pages_of_any_size(service, monkeypatch):
    stream = make_stream(service)
    step(service, stream, [{"proxy": n / 4} for n in range(3)])
    change_stream(service.store, stream, StreamChange(rate=0.5))
    step(service, stream, [{"proxy": 1}])
    for size in (1, 2, 100):
        monkeypatch.setattr(reading, "PAGE", size)
        with service.store.database.read() as connection:
            indices, headers = reading.read_headers(connection, stream, 0, 7)
            assert len(reading.read_headers(connection, stream, 3, 3)[1]) == 0
        assert (indices.tolist(), headers["proxy"].tolist()) == ([2, 3, 4, 6], [0, 0.25, 0.5, 1])
