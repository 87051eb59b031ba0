"""The failures that a user can cause or meet. Their messages name the cause and the way on."""


class PbpinnError(Exception):
    """Base of every expected failure. The command prints its message, with no traceback."""


class InputError(PbpinnError, ValueError):
    """A file, a molecule or a setting that cannot be used."""


class TrainingError(PbpinnError):
    """Training broke down, or ended without an answer that can be trusted."""


class RenderError(PbpinnError):
    """This machine cannot draw the picture."""


def require_range(name: str, value: float, low: float, high: float, unit: str = "") -> None:
    """Refuse a setting outside [low, high], or NaN."""
    if not low <= value <= high:
        raise InputError(f"{name} must be from {low:g} to {high:g}{f' {unit}' if unit else ''}, got {value:g}")
