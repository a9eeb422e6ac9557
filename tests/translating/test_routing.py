import pytest

from dragoman.errors import InputError
from dragoman.translating.routing.router import Router
from tests.support.bundles import tiny_bundle

MODELS = {
    "out": ("en-de", "en-fr", "en-pt_BR", "en-pt"),
    "in": ("de-en", "zh-en"),
    "spare": ("en-de",),
    "direct": ("de-pt",),
}


@pytest.fixture(scope="module")
def router(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    return Router(
        [tiny_bundle(folder / name, name=name, pairs=pairs) for name, pairs in MODELS.items()]
    )


def legs(route):
    return [f"{leg.model.name} {leg.direction.source}-{leg.direction.target}" for leg in route]


@pytest.mark.parametrize(
    ("asked", "expected"),
    [
        (("en", "de"), ["out en-de"]),
        (("EN-us", "de_CH"), ["out en-de"]),
        (("en", "de", "spare"), ["spare en-de"]),
        (("en", "pt"), ["out en-pt"]),
        (("de", "fr"), ["in de-en", "out en-fr"]),
        (("de", "pt"), ["direct de-pt"]),
        (("zh-Hant", "en"), ["in zh-en"]),
        (("fr", "FR"), []),
    ],
)
def test_route(router, asked, expected):
    assert legs(router.route(*asked)) == expected


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        (("fr", "en"), r"French \(fr\) to English \(en\); the pairs served are de-en, de-fr"),
        (("xx", "xx"), "'xx' to 'xx'"),
        (("de", "fr", "in"), "in can't translate German .* are de-en, zh-en$"),
        (("en", "de", "nope"), "unknown model 'nope'; the loaded ones are direct, in, out, spare"),
    ],
)
def test_a_refusal_names_what_is_served(router, asked, message):
    with pytest.raises(InputError, match=message):
        router.route(*asked)


def test_a_refusal_stays_one_short_line(router):
    with pytest.raises(InputError) as refusal:
        router.route("x\ny" * 1000, "de")
    assert "\n" not in str(refusal.value)
    assert len(str(refusal.value)) < 200


def test_pairs_include_pivots_but_no_round_trips(router):
    pairs = " ".join(map("-".join, router.pairs()))
    assert pairs == "de-en de-fr de-pt en-de en-fr en-pt zh-de zh-en zh-fr zh-pt"


def test_sources_of_a_target(router):
    assert router.sources("FR") == {"en", "de", "zh"}
    assert router.sources("de", "spare") == {"en"}
    with pytest.raises(InputError, match="to Chinese"):
        router.sources("zh")


@pytest.fixture(scope="module")
def varieties(tmp_path_factory):
    folder = tmp_path_factory.mktemp("varieties")
    models = {
        "chinese": ("en-zh", "en-zh_Hans", "en-zh_Hant", "en-yue", "en-wuu"),
        "portuguese": ("en-pob", "en-pt"),
        "in": ("zh-en",),
    }
    return Router([tiny_bundle(folder / key, name=key, pairs=each) for key, each in models.items()])


@pytest.mark.parametrize(
    ("asked", "direction"),
    [
        ("zh", "zh_Hans"),
        ("zh-CN", "zh_Hans"),
        ("ZH-HANS", "zh_Hans"),
        ("zt", "zh_Hant"),
        ("zh-TW", "zh_Hant"),
        ("yue", "yue"),
        ("pt", "pt"),
        ("pt-PT", "pt"),
        ("PT-BR", "pob"),
        ("pb", "pob"),
    ],
)
def test_a_script_or_region_reaches_its_own_token(varieties, asked, direction):
    assert varieties.route("en", asked)[-1].direction.target == direction


def test_languages_are_listed_in_both_spellings_and_without_dialects(varieties):
    listed = {language["code"]: language for language in varieties.languages}
    assert list(listed) == ["en", "pt", "pt-BR", "zh", "zh-Hans", "zh-Hant", "zt"]
    assert listed["en"]["targets"] == list(listed)[1:]
    assert listed["pt-BR"]["name"] == "Brazilian Portuguese"
    for code, language in listed.items():
        assert all(varieties.route(code, target) for target in language["targets"])
    assert "en" in listed["zh-Hant"]["targets"]
