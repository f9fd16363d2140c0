"""Folders for output, checked before the work that will fill them."""

import os
from pathlib import Path

from ft_gym._errors import InputError


def prepare_folder(folder: Path) -> None:
    """Make the folder if need be, or raise `InputError`."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {folder}: {error.strerror}.") from None
    if not os.access(folder, os.W_OK):
        raise InputError(f"Cannot write in the folder {folder}.")
