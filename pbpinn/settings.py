"""Everything that a user can choose about a solve. Standard library only."""

from dataclasses import asdict, dataclass, field, fields
from enum import StrEnum
from pathlib import Path
from typing import Any, Literal, TypedDict, Unpack

from pbpinn.errors import InputError, choose, require_range
from pbpinn.physics.medium import Medium
from pbpinn.structure.options import StructureOptions
from pbpinn.training.options import Optimizer, TrainingOptions
from pbpinn.units import WATER_RADIUS

DEFAULT_TOLERANCE = 0.005


class Surface(StrEnum):
    """The dielectric boundary: van der Waals, solvent-excluded or solvent-accessible."""

    VDW = "vdw"
    SES = "ses"
    SAS = "sas"


class Network(StrEnum):
    LOCAL = "local"
    HYBRID = "hybrid"
    DENSE = "dense"


class Device(StrEnum):
    AUTO = "auto"
    CPU = "cpu"
    CUDA = "cuda"


class Options(TypedDict, total=False):
    """The keyword arguments of `pbpinn.solve` and its siblings, named as on the command line."""

    eps_in: float
    eps_out: float
    salt: float
    ion_radius: float
    temperature: float
    linear: bool
    surface: str
    probe: float | None
    network: str
    tolerance: float | None
    device: str
    weighting: str
    optimizer: str
    norm: str
    schedule: str | None
    steps: int | None
    seed: int
    ph: float | None
    forcefield: str | None
    chains: tuple[str, ...]
    model: int | Literal["all"] | None
    ligands: tuple[Path, ...]
    drop: tuple[str, ...]


_GROUPS = {"medium": Medium, "training": TrainingOptions, "structure": StructureOptions}


@dataclass(frozen=True)
class Settings:
    medium: Medium = field(default_factory=Medium)
    training: TrainingOptions = field(default_factory=TrainingOptions)
    structure: StructureOptions = field(default_factory=StructureOptions)
    surface: Surface = Surface.VDW
    probe: float | None = None
    """The solvent's radius in Å, water's unless given. The van der Waals surface has none."""
    network: Network = Network.LOCAL
    tolerance: float | None = None
    """The network grows until the energy's estimated error is under this part of it. None leaves it to the job."""
    device: Device = Device.AUTO

    def __post_init__(self) -> None:
        for name, kind in (("surface", Surface), ("network", Network), ("device", Device)):
            object.__setattr__(self, name, choose(kind, getattr(self, name)))
        if self.probe is not None:
            require_range("--probe", self.probe, 0, 5, "Å")
            if self.surface is Surface.VDW:
                raise InputError("--probe has no effect on the van der Waals surface; add --surface ses or sas")
        elif self.surface is not Surface.VDW:
            object.__setattr__(self, "probe", WATER_RADIUS)
        if self.training.optimizer is Optimizer.ADAM and self.network is not Network.DENSE:
            raise InputError(
                f"--optimizer adam cannot train the {self.network} network: its residuals must fall a thousandfold, "
                "which Adam's steps do not reach. Use lm or lbfgs, or add --network dense"
            )
        if self.tolerance is not None:
            require_range("--tolerance", self.tolerance, 1e-4, 0.5, "(a fraction: 0.005 is 0.5%)")
            if self.network is Network.DENSE:
                raise InputError("--tolerance grows the network, and --network dense has one size; drop either")

    @classmethod
    def of(cls, **options: Unpack[Options]) -> "Settings":
        """From flat options, as `flat` gives them."""
        if unknown := sorted(options.keys() - Options.__annotations__.keys()):
            raise InputError(f"unknown option {unknown[0]!r}; the options are {', '.join(Options.__annotations__)}")
        rest: dict[str, Any] = dict(options)
        for group, kind in _GROUPS.items():
            rest[group] = kind(**{item.name: rest.pop(item.name) for item in fields(kind) if item.name in rest})
        return cls(**rest)

    def flat(self) -> dict[str, Any]:
        """Every option by name, as JSON values."""
        options = asdict(self)
        for group in _GROUPS:
            options |= options.pop(group)
        return {name: list(map(str, value)) if isinstance(value, tuple) else value for name, value in options.items()}
