"""No new bundle destroys an old one."""

import shutil

import pytest

from dragoman.models.bundle import open_bundle
from dragoman.models.replacing import put_in_place
from dragoman.models.store import bundle_destination, stored_folders
from tests.support.bundles import tiny_bundle


@pytest.mark.parametrize("in_store", [False, True])
def test_each_replaced_bundle_is_kept_where_it_is_not_served(store, tmp_path, caplog, in_store):
    path = (store if in_store else tmp_path) / "mine"
    tiny_bundle(path, name="first")
    for name in ("second", "third"):
        put_in_place(tiny_bundle(tmp_path / "new", name=name).path, path)
    aside = store / ".replaced" if in_store else tmp_path
    kept = [open_bundle(each).name for each in (aside / "mine.orig", aside / "mine.orig1", path)]
    assert kept == ["first", "second", "third"]
    assert f"the old bundle is now {aside / 'mine.orig1'}" in caplog.text
    assert stored_folders() == [path] * in_store


def test_the_same_model_is_not_kept_twice_unless_its_folder_has_more(store, tmp_path):
    path = tiny_bundle(tmp_path / "mine").path
    shutil.copytree(path, tmp_path / "again")
    put_in_place(shutil.copytree(path, tmp_path / "new"), path)
    assert not (tmp_path / "mine.orig").exists()
    (path / "notes.txt").write_text("ours")
    put_in_place(tmp_path / "again", path)
    assert (tmp_path / "mine.orig/notes.txt").read_text() == "ours"


def test_a_replaced_bundle_in_the_data_folder_is_not_served_either(user, tmp_path):
    path = tiny_bundle(bundle_destination("mine"), name="first").path
    put_in_place(tiny_bundle(tmp_path / "new", name="second").path, path)
    assert stored_folders() == [path]
    assert open_bundle(user / "data/dragoman/.replaced/mine.orig").name == "first"
