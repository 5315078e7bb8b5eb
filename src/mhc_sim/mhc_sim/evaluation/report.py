"""Evaluation results as a text table and as a page, with 95% confidence intervals."""

import base64
import io
from collections.abc import Callable, Sequence
from html import escape
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from mhc_core.files import atomic
from mhc_core.tracking import FIGURES
from mhc_sim.evaluation.protocol import KINDS, Result

_Z = 1.96
_STYLE = """body{font:15px system-ui;margin:2em auto;max-width:70em}img{max-width:100%}
table{border-collapse:collapse}td,th{padding:.2em .7em;text-align:right;white-space:nowrap}
tr:nth-child(even){background:#f2f5f5}td:first-child{text-align:left}"""

Table = list[list[str]]


def fall_interval(falls: int, count: int) -> tuple[float, float]:
    """Wilson's interval, which stays honest when nothing fell."""
    centre = (falls + _Z**2 / 2) / (count + _Z**2)
    half = _Z * np.sqrt(falls * (count - falls) / count + _Z**2 / 4) / (count + _Z**2)
    return max(centre - half, 0.0), min(centre + half, 1.0)


def _known(results: Sequence[Result], figure: str) -> np.ndarray:
    values = np.array([result.figures[figure] for result in results])
    return values[~np.isnan(values)]


def _row(label: str, results: Sequence[Result]) -> list[str]:
    falls, count = sum(result.fell for result in results), len(results)
    low, high = fall_interval(falls, count)
    cells = [label, str(count), f"{100 * falls / count:.1f} ({100 * low:.1f}-{100 * high:.1f})"]
    for values in (_known(results, figure) for figure in FIGURES):
        mean = f"{values.mean():.3f}" if len(values) else "-"
        spread = f" ±{_Z * values.std(ddof=1) / len(values) ** 0.5:.3f}" if len(values) > 1 else ""
        cells.append(mean + spread)
    return cells


def _groups(results: Sequence[Result], key: Callable[[Result], str]) -> dict[str, list[Result]]:
    groups: dict[str, list[Result]] = {}
    for result in results:
        groups.setdefault(key(result), []).append(result)
    return groups


def table(results: Sequence[Result], key: Callable[[Result], str] = lambda r: r.kind) -> Table:
    rows = _groups(results, key) | {"all": list(results)}
    return [["", "episodes", "fail_%", *FIGURES], *(_row(*group) for group in rows.items())]


def as_text(rows: Table) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _as_html(rows: Table) -> str:
    lines = (
        "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row)
        for tag, row in zip(["th"] + ["td"] * (len(rows) - 1), rows, strict=True)
    )
    return f"<table>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>"


def _plots(results: Sequence[Result], seconds: float) -> str:
    clips = list(_groups(results, lambda result: result.clip))
    figure = Figure((12, max(3.5, 1 + 0.22 * len(clips))), layout="constrained")
    errors, drifts, survival = figure.subplots(1, 3)
    times = np.linspace(0, seconds, 200)
    for kind in KINDS:
        group = [result for result in results if result.kind == kind]
        places = [clips.index(result.clip) for result in group]
        for axes, name in ((errors, "mpjpe_m"), (drifts, "drift_m")):
            axes.plot([result.figures[name] for result in group], places, ".", label=kind)
            axes.set(xlabel=name, yticks=[])
        upright = [100 * np.mean([not r.fell or r.seconds > t for r in group]) for t in times]
        survival.plot(times, upright, label=kind)
    errors.set_yticks(range(len(clips)), clips, parse_math=False)
    survival.set(xlabel="seconds", ylabel="% on their feet")
    survival.legend()
    figure.savefig(image := io.BytesIO(), format="png")
    encoded = base64.b64encode(image.getvalue()).decode()
    return f'<img alt="plots" src="data:image/png;base64,{encoded}">'


def write_page(path: Path, title: str, results: Sequence[Result], seconds: float) -> None:
    by_clip = table(results, lambda result: f"{result.clip}: {result.kind}")
    page = (
        f'<!doctype html><meta charset="utf-8"><title>MHC evaluation</title><style>{_STYLE}</style>'
        f"<h1>{escape(title)}</h1><p>Episodes of {seconds:g} s, with 95% confidence intervals.</p>"
        f"{_as_html(table(results))}{_plots(results, seconds)}<h2>By clip</h2>{_as_html(by_clip)}"
    )
    with atomic(path) as scratch:
        scratch.write_text(page, "utf-8")
