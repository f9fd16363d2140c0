"""The optional libraries, and what to say when one is missing."""

from importlib.util import find_spec

from ft_gym._errors import InputError

_MODULES = {
    "ray": ("ray",),
    "tune": ("optuna",),
    "minari": ("minari", "h5py"),
    "onnx": ("onnx", "onnxruntime", "onnxscript"),
}


def require_extra(extra: str, purpose: str) -> None:
    """Raise `InputError` unless the extra is installed."""
    for module in _MODULES[extra]:
        if find_spec(module) is None:
            raise InputError(
                f"{purpose} needs {module}, which is not installed; add the extra with "
                f"pip install '.[{extra}]' in a checkout of ft-gym."
            )
