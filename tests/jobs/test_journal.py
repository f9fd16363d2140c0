import pytest

from agents._jobs.journal import Journal
from agents.identity import digest
from ft_gym import InputError

JOB = {"deals": digest(range(3)), "budget": (1, 2)}


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "new" / "job.jsonl"
    with Journal(path, JOB) as journal:
        assert journal.write(1, ("a", 1)) == ["a", 1]
        journal.write(0, {"b": None})
    return path


def test_a_journal_cut_at_any_byte_keeps_its_whole_lines(path):
    whole = path.read_bytes()
    for size in range(len(whole) + 1):
        path.write_bytes(whole[:size])
        with Journal(path, JOB) as journal:
            assert len(journal) == max(whole[:size].count(b"\n") - 1, 0)
            for index, result in ((1, ["a", 1]), (0, {"b": None})):
                if index not in journal:
                    journal.write(index, result)
                assert journal.read(index) == result
        assert path.read_bytes() == whole


@pytest.mark.parametrize(
    ("job", "key"),
    [(JOB | {"deals": digest([0, 2, 1])}, "deals"), (JOB | {"seed": 1}, "seed"), ({}, "deals")],
)
def test_a_different_job_is_refused_and_changes_nothing(path, job, key):
    before = path.read_bytes()
    with pytest.raises(InputError, match=rf"different job \({key} ="):
        Journal(path, job)
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"my notes", "not a journal"),
        (b'{"deal": 1}\n', "not a journal"),
        (b"\xff\xfe\n", "not a journal"),
        (b'{"journal": 3, "job": {}}\n', "format 3"),
    ],
)
def test_another_kind_of_file_is_left_alone(path, content, message):
    path.write_bytes(content)
    with pytest.raises(InputError, match=message):
        Journal(path, JOB)
    assert path.read_bytes() == content


def test_a_damaged_line_is_named(path):
    path.write_bytes(path.read_bytes().replace(b'"task":1', b'"task":'))
    with pytest.raises(InputError, match=r"Line 2 .* damaged"):
        Journal(path, JOB)


@pytest.mark.parametrize(
    "value", ["[" * 500 + "]" * 500, "[" * 100_000, "9" * 400, "9" * 100_000], ids=len
)
def test_deep_nesting_and_huge_numbers_get_a_sentence(path, value):
    whole = path.read_text()
    path.write_text(f'{whole}{{"task":2,"result":{value}}}\n')
    with pytest.raises(InputError, match=r"Line 4 .* damaged"):
        Journal(path, JOB)
    path.write_text(f'{{"journal":1,"job":{{"deals":{value}}}}}\n')
    with pytest.raises(InputError, match="not a journal"):
        Journal(path, JOB)


def test_a_journal_that_an_editor_saved_still_resumes(path):
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n\r\n"))
    with Journal(path, JOB) as journal:
        journal.write(2, 4)
    with Journal(path, JOB) as journal:
        assert [journal.read(index) for index in range(3)] == [{"b": None}, ["a", 1], 4]


def test_two_jobs_cannot_share_a_journal(path):
    with Journal(path, JOB), pytest.raises(InputError, match="Another job"):
        Journal(path, JOB)


def test_a_folder_is_refused(tmp_path):
    with pytest.raises(InputError, match="Cannot write"):
        Journal(tmp_path, JOB)
