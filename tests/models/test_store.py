import json
import shutil
from pathlib import Path

import pytest

from dragoman.errors import InputError
from dragoman.models.bundle import open_bundle
from dragoman.models.store import bundle_destination, find_stored, stored_manifests, stored_path
from tests.support.bundles import tiny_bundle


def test_a_bare_word_is_a_name_and_anything_else_a_folder(store, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("here").mkdir()
    assert bundle_destination("mine") == store / "mine"
    for folder in ("./mine", "mine/", "out/mine", "here", str(tmp_path / "mine")):
        assert bundle_destination(folder) == Path(folder)


@pytest.mark.parametrize("name", ["", "..", "../up", "/etc", ".hidden", "a/b/c", "x" * 300])
def test_no_name_leads_out_of_the_store(name):
    with pytest.raises(InputError):
        stored_path(name)


def test_a_bundle_answers_to_its_folder_and_to_its_own_name(store):
    path = tiny_bundle(store / "copied", name="owner/model").path
    assert find_stored("copied") == find_stored("owner/model") == path
    assert find_stored("model") is None


def test_listing_skips_what_is_not_a_bundle_and_names_what_is_damaged(store, caplog):
    good = tiny_bundle(store / "good").path
    tiny_bundle(store / ".unfinished")
    (tiny_bundle(store / "bad").path / "manifest.json").write_text("{")
    (store / "README.md").touch()
    (store / "empty").mkdir()
    assert list(stored_manifests()) == [good]
    assert str(store / "bad") in caplog.text


def test_a_model_of_ones_own_is_kept_out_of_the_cache(user):
    downloaded = tiny_bundle(stored_path("owner/model"), name="owner/model").path
    own = tiny_bundle(bundle_destination("mine"), name="mine").path
    assert (downloaded.parent, own.parent) == (user / "cache/dragoman", user / "data/dragoman")
    assert list(stored_manifests()) == [own, downloaded]
    shutil.rmtree(user / "cache")
    assert find_stored("mine") == own


@pytest.mark.parametrize(
    "origin", ["recipe tiny, step 9", "a, tuned with recipe b", "folder a (1)"]
)
def test_one_that_an_earlier_release_kept_in_the_cache_is_moved(user, origin):
    cache = user / "cache/dragoman"
    downloaded = cache / "owner--recipe"
    for path, its_origin in ((downloaded, "owner/recipe@1"), (cache / "mine", origin)):
        manifest = tiny_bundle(path).path / "manifest.json"
        manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"origin": its_origin}))
    assert list(stored_manifests()) == [user / "data/dragoman/mine", downloaded]
    open_bundle(cache / "mine").verify_weights()
    shutil.rmtree(cache)
    open_bundle(find_stored("mine")).verify_weights()
