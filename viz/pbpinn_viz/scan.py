"""The plot of a scan over salt or pH."""

from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import StrMethodFormatter

from pbpinn.files import atomic_file
from pbpinn.results.tables import Table


def plot_scan(table: Table, path: Path) -> None:
    """The error estimate is nearly the same shift at every point, so it is stated, not drawn as scatter."""
    (over, values), (name, energies), (_, errors), *_ = table.items()
    figure = Figure(figsize=(6 if over == "salt_molar" else 10, 4), layout="constrained")
    axes, *rest = figure.subplots(1, 1 if over == "salt_molar" else 2, squeeze=False)[0]
    axes.plot(values, energies, "o-")
    axes.set_ylabel(f"{name.removesuffix('_kj_mol').replace('_', ' ')} (kJ/mol)")
    axes.set_title(f"estimated error up to ± {errors.max():.2g} kJ/mol, mostly common to all points", fontsize="small")
    axes.ticklabel_format(axis="y", useOffset=False)
    if over == "salt_molar" and values.min() > 0 and values.max() > 10 * values.min():
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    for charge in rest:
        charge.plot(values, table["net_charge"], "o-", color="C1")
        charge.set_ylabel("net charge (e)")
    for each in figure.axes:
        each.set_xlabel("salt (mol/L)" if over == "salt_molar" else "pH")
        each.spines[["top", "right"]].set_visible(False)
        each.grid(alpha=0.25)
    with atomic_file(path) as scratch:
        figure.savefig(scratch, dpi=150)
