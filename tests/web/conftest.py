"""One exported package. Its first export compiles, so the workers of a test run take turns."""

import pytest
from filelock import FileLock

from agents.web.exporting import export_js


@pytest.fixture(scope="session")
def package(tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    with FileLock(tmp_path_factory.getbasetemp().parent / "engine.lock"):
        export_js(folder)
    return folder
