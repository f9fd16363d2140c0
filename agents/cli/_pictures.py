"""The check on where a picture is to be written, made before the work of drawing it."""

from pathlib import Path

from ft_gym._errors import InputError


def check_output(path: Path, suffix: str) -> None:
    """Refuse a name that could be one of the user's other files, or that has no folder."""
    if path.suffix.lower() != suffix or path.is_dir():
        raise InputError(f"The picture needs a file name that ends in {suffix}, not {path}.")
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {path.parent}.")
