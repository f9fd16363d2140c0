"""Whatever a release made public is still there, and can be called in the same way."""

import json
from pathlib import Path

import pytest

from tests.surface.describe import describe

RECORDS = sorted(Path(__file__).parent.glob("*.json"))


def breaks(released, current):
    """What has gone, and each argument that has become required."""
    found = []
    for key, words in released.items():
        if key not in current:
            found.append(f"{key} is gone")
            continue
        gone = {word for word in words if not word.startswith("needs ")} - set(current[key])
        required = {word for word in current[key] if word.startswith("needs ")} - set(words)
        found += [f"{key} lost {word}" for word in gone] + [f"{key} {word}" for word in required]
    return sorted(found)


@pytest.mark.parametrize("record", RECORDS, ids=lambda record: record.stem)
def test_programs_written_for_a_release_keep_working(record):
    released = json.loads(record.read_text(encoding="utf-8"))
    assert breaks(released, describe(released["modules"])) == []


def test_each_kind_of_break_is_seen_and_additions_are_not():
    released = {"f()": ["a", "a at 0", "needs a", "b", "b=1"], "g()": []}
    assert breaks(released, {"f()": ["a", "a at 0", "a=0", "b", "b=1", "c"], "g()": []}) == []
    assert breaks(released, {"f()": ["a", "a at 1", "b", "b=2", "needs c"]}) == [
        "f() lost a at 0",
        "f() lost b=1",
        "f() needs c",
        "g() is gone",
    ]
