"""Writing that fails names its file, and loses nothing."""

import errno
import os

import pytest

from ft_gym._files import read_text, write_atomically, write_together


def test_a_full_disk_names_the_file_and_leaves_it_as_it_was(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    path = tmp_path / "results.json"
    write_atomically(path, "old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError) as caught:
        write_atomically(path, "new")
    assert (caught.value.errno, caught.value.filename) == (errno.ENOSPC, str(path))
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "old"


def test_files_that_belong_together_are_all_replaced_or_none(tmp_path):
    (first := tmp_path / "first").write_text("old")
    with pytest.raises(OSError):
        write_together({first: "new", tmp_path / "no folder" / "second": "new"})
    assert list(tmp_path.iterdir()) == [first] and first.read_text() == "old"


def test_a_reader_that_holds_the_file_as_on_windows_is_waited_for(tmp_path, monkeypatch):
    def replace(*paths):
        if refusals:
            raise refusals.pop()
        os.rename(*paths)

    refusals = [PermissionError(errno.EACCES, "Access is denied")] * 2
    monkeypatch.setattr(os, "replace", replace)
    write_atomically(tmp_path / "curve", "new")
    assert (tmp_path / "curve").read_text() == "new"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_text_reads_alike_as_editors_save_it(tmp_path, encoding):
    (tmp_path / "file").write_bytes("A♠\r\n7\r".encode(encoding))
    assert read_text(tmp_path / "file") == "A♠\n7\n"
