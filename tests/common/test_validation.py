import pytest

from dragoman.common.validation import check_value
from dragoman.engine.settings import CacheSize, EngineSettings
from dragoman.errors import InputError


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"threads": 0}, "threads must be greater than or equal to 1"),
        ({"threads": True}, "threads must be a valid integer"),
        ({"threads": "2"}, "threads must be a valid integer"),
        ({"segment_tokens": 1025}, "segment_tokens must be less than or equal to 1024"),
        ({"shortlist": 1}, "shortlist must be a valid boolean"),
    ],
)
def test_a_field_that_does_not_fit_its_annotation_is_named(given, message):
    with pytest.raises(InputError, match=f"^{message}$"):
        EngineSettings(**given)


def test_an_argument_is_checked_against_the_same_annotation():
    check_value("cache_size", 0, CacheSize)
    with pytest.raises(InputError, match=r"^cache_size must be greater than or equal to 0$"):
        check_value("cache_size", -1, CacheSize)
