"""What the user may choose about reading a structure."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pbpinn.errors import InputError, require_range

FORCEFIELDS = ("amber", "charmm", "parse", "peoepb", "swanson", "tyl06")
DEFAULT_FORCEFIELD = "amber"


@dataclass(frozen=True)
class StructureOptions:
    """Choices for `prepare`. One that cannot apply to the file is refused there."""

    ph: float | None = None
    """Protonate for this pH with PROPKA. Without it, residues take their usual states at pH 7."""
    forcefield: str | None = None
    """One of FORCEFIELDS; AMBER if None."""
    chains: tuple[str, ...] = ()
    """Chains to keep; all if empty."""
    model: int | Literal["all"] | None = None
    """Which model, counted from 1; the first if None. "all" joins them, for an assembly stored as models."""
    ligands: tuple[Path, ...] = ()
    """MOL2 files, one for each kind of ligand."""
    drop: tuple[str, ...] = ()
    """Residue names to remove."""

    def __post_init__(self) -> None:
        if self.ph is not None:
            require_range("--ph", self.ph, 0, 14)
        if self.forcefield is not None:
            if self.forcefield.lower() not in FORCEFIELDS:
                raise InputError(f"--forcefield must be one of {', '.join(FORCEFIELDS)}, got {self.forcefield!r}")
            object.__setattr__(self, "forcefield", self.forcefield.lower())
        if self.model not in (None, "all") and not (isinstance(self.model, int) and self.model >= 1):
            raise InputError(f"--model must be a number from 1 up, or 'all', got {self.model!r}")
        for name in ("chains", "ligands", "drop"):
            if isinstance(getattr(self, name), str | Path):
                raise InputError(f"{name} must be a tuple, such as ({str(getattr(self, name))!r},)")
        object.__setattr__(self, "chains", tuple(dict.fromkeys(self.chains)))
        object.__setattr__(self, "ligands", tuple(dict.fromkeys(map(Path, self.ligands))))
        object.__setattr__(self, "drop", tuple(dict.fromkeys(name.upper() for name in self.drop)))
