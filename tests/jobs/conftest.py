"""Tasks for workers to run, in a module that they can import."""

import importlib
import os
import sys
from pathlib import Path

import pytest


@pytest.fixture(scope="module")
def tasks():
    folder = str(Path(__file__).parent)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        patch.setenv("PYTHONPATH", folder, prepend=os.pathsep)
        yield importlib.import_module("job_tasks")
    del sys.modules["job_tasks"]
