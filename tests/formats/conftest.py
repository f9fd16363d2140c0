"""A file to read."""

import pytest


@pytest.fixture
def write(tmp_path):
    def save(data):
        path = tmp_path / "input.txt"
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        return path

    return save
