import json
import os
from pathlib import Path

import pytest

from hdasym.common.errors import InputError
from hdasym.common.files import ReportFiles, writing_to

OUT = Path("out")


def save(files, report="report"):
    """Save a report, and return the names that its files got."""
    saved = ReportFiles(OUT, report)
    names = [saved.add(name, text) for name, text in files.items()]
    saved.save()
    return names


def visible():
    paths = (path for path in OUT.rglob("*") if path.is_file() and ".hdasym" not in path.parts)
    return {path.relative_to(OUT).as_posix(): path.read_text() for path in paths}


def test_own_files_are_replaced_and_stale_ones_removed():
    save({"a.txt": "old", "files/b.txt": "old"})
    save({"c.txt": "other"}, "another")
    save({"a.txt": "new"})
    assert visible() == {"a.txt": "new", "c.txt": "other"}


@pytest.mark.parametrize("written_before", [True, False])
def test_the_users_file_stays_and_each_new_version_goes_beside_it(written_before):
    save({"a.txt": "old"} if written_before else {})
    (OUT / "a.txt").write_text("mine")
    with writing_to(OUT, []) as kept:
        assert save({"a.txt": "1"}) == save({"a.txt": "2"}) == ["a.new.txt"]
    assert (visible(), kept) == ({"a.txt": "mine", "a.new.txt": "2"}, {OUT / "a.txt"})
    (OUT / "a.new.txt").write_text("mine too")
    save({"a.txt": "3"})
    assert ReportFiles(OUT, "report").saved_as("a.txt") == "a.new2.txt"
    save({})
    assert visible() == {"a.txt": "mine", "a.new.txt": "mine too"}


def test_a_name_is_used_again_once_the_user_frees_it():
    save({"a.txt": "old"})
    (OUT / "a.txt").write_text("mine")
    save({"a.txt": "1"})
    (OUT / "a.txt").unlink()
    save({"a.txt": "2"})
    assert visible() == {"a.txt": "2"}


def test_an_identical_file_of_the_users_serves_and_stays_theirs():
    OUT.mkdir()
    (OUT / "a.txt").write_text("same")
    assert save({"a.txt": "same"}) == ["a.txt"]
    save({})
    assert visible() == {"a.txt": "same"}


@pytest.mark.parametrize("files", [{"a.txt": "new"}, {}])
def test_an_input_stays_even_if_hdasym_wrote_it(files):
    save({"a.txt": "old"})
    with writing_to(OUT, [OUT.resolve() / "a.txt", Path("theorem-2")]):
        save(files)
    assert visible()["a.txt"] == "old"


def test_links_and_folders_and_a_file_in_a_folders_place_stay():
    (OUT / "folder.txt").mkdir(parents=True)
    (OUT / "link.txt").symlink_to("nowhere")
    (OUT / "files").write_text("mine")
    names = save(dict.fromkeys(["folder.txt", "link.txt", "files/a.txt"], "new"))
    assert names == ["folder.new.txt", "link.new.txt", "files.new/a.txt"]
    assert visible() == {"files": "mine"} | dict.fromkeys(names, "new")


@pytest.mark.parametrize("damage", ["", "[]", '{"names": 1}'])
def test_with_a_damaged_list_every_file_is_the_users(damage):
    save({"a.txt": "old"})
    (OUT / ".hdasym/report.json").write_text(damage)
    assert save({"a.txt": "new"}) == ["a.new.txt"]


def test_a_list_has_no_say_outside_its_folder():
    save({"a.txt": "text"})
    Path("a.txt").write_text("text")
    digest = json.loads((OUT / ".hdasym/report.json").read_text())["sha256"]["a.txt"]
    outside = dict.fromkeys(["../a.txt", str(Path("a.txt").resolve())], digest)
    (OUT / ".hdasym/report.json").write_text(json.dumps({"names": {}, "sha256": outside}))
    save({})
    assert Path("a.txt").exists()


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a full device")
def test_a_full_disk_spoils_no_earlier_file():
    save({"first": "old", "second": "old"})
    (OUT / f".second.{os.getpid()}.part").symlink_to("/dev/full")
    with pytest.raises(InputError, match="No space left on device"):
        save({"first": "new", "second": "new"})
    assert visible() == {"first": "old", "second": "old"}
    assert save({"first": "new"}) == ["first"]
