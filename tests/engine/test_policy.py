from types import SimpleNamespace

from dragoman.engine.backend import Capacity
from dragoman.engine.scheduling.policy import WaitingLine, is_worth_admitting
from tests.support.scripted import task

ROOMY = Capacity(rows=1000, slots=1000, encoder_tokens=1000)


def of_length(length, **options):
    return task(*range(length), **options)


def lengths(tasks):
    return [len(each.source.tokens) for each in tasks]


def line_of(*requests):
    line = WaitingLine()
    for request in requests:
        line.add(request)
    return line


def test_the_first_in_line_brings_sentences_of_similar_length():
    line = line_of(*([of_length(length)] for length in (20, 3, 21, 4, 18, 30)))
    assert lengths(line.take(ROOMY, most=3)) == [20, 21, 18]
    assert lengths(line.take(ROOMY, most=2)) == [3, 4]


def test_an_odd_length_does_not_starve():
    odd = of_length(30)
    line = line_of([of_length(5)], [odd])
    taken = []
    for _ in range(2):
        line.add([of_length(5) for _ in range(4)])
        taken += line.take(ROOMY, most=4)
    assert odd in taken


def test_a_late_request_does_not_wait_for_the_whole_of_an_early_one():
    line = line_of([of_length(10) for _ in range(500)])
    line.take(ROOMY, most=100)
    line.add([late := of_length(25)])
    assert late in line.take(ROOMY, most=1) + line.take(ROOMY, most=1)


def test_narrow_beams_do_not_overtake_a_wide_one_that_waits_for_room():
    line = line_of([of_length(5, beam_size=8)], [of_length(5, beam_size=1)])
    assert line.take(Capacity(rows=7, slots=7, encoder_tokens=100), most=9) == []


def test_an_admission_keeps_within_rows_slots_and_encoder_tokens():
    for room in (Capacity(13, 99, 999), Capacity(99, 3, 999), Capacity(99, 99, 35)):
        assert len(line_of([of_length(10) for _ in range(9)]).take(room, most=9)) == 3


def test_greedy_sentences_gather_though_most_rows_are_free():
    def batch(sentences):
        room = Capacity(1024 - sentences, 256 - sentences, 4096)
        return SimpleNamespace(capacity=Capacity(1024, 256, 4096), room=room)

    assert is_worth_admitting(batch(224)) and not is_worth_admitting(batch(225))
