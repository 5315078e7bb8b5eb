"""An evaluation as a page that explains itself, with the worst first."""

import base64
import io
import shlex
from collections.abc import Callable, Iterator, Sequence
from html import escape
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from mhc_core.clip import clip_name
from mhc_core.control.policy import shipped_policies
from mhc_core.files import SHIPPED_CLIPS
from mhc_core.pose import DT
from mhc_sim.evaluation import tables
from mhc_sim.evaluation.comparison import Comparison
from mhc_sim.evaluation.episode import Episode, Result
from mhc_sim.evaluation.figures import FAILURES, HIGHER_IS_BETTER, MEANINGS
from mhc_sim.evaluation.trials import TRIALS

_STYLE = """body{font:15px system-ui;margin:2em}p,dl{max-width:55em}img{max-width:100%}
table{border-collapse:collapse;margin:1em 0}tr:nth-child(even){background:#f2f5f5}
td,th{padding:.2em .7em;text-align:right;white-space:nowrap}td:first-child{text-align:left}
td:has(code){text-align:left;white-space:normal;min-width:22em}code{user-select:all}
dl{display:grid;grid-template-columns:max-content auto}dt{font-weight:600}"""
_READING = """Figures are means over what the mask selects, up to any fall, and then over episodes.
Lower is better, but for <b>lifted_s</b>. After each is its 95% confidence interval: Wilson's for
failures and Student's for the rest. A dash means that the directive does not ask for that."""


def replay_command(episode: Episode, policy: Path) -> str:
    """It works from any folder."""
    words = ["mhc", "play"]
    if clip := episode.clip:
        shipped = clip.is_relative_to(SHIPPED_CLIPS)
        words.append(clip_name(clip) if shipped else str(clip.absolute()))
    names = {path: name for name, path in shipped_policies().items()}
    if (name := names.get(policy, str(policy.absolute()))) != "default":
        words += ["--policy", name]
    return shlex.join([*words, "--episode", episode.name])


def _badness(results: Sequence[Result]) -> Callable[[Sequence[Result]], tuple[float, float]]:
    """Ranks part of a trial: by failures, then by its figures beside those of the whole."""
    usual, names = tables.summary(results), TRIALS[results[0].episode.trial].deciding

    def rank(part: Sequence[Result]) -> tuple[float, float]:
        own = tables.summary(part)
        ratios = [
            own[name].mean / usual[name].mean * (-1 if name in HIGHER_IS_BETTER else 1)
            for name in names
            if usual[name].mean > 0 and not np.isnan(own[name].mean)
        ]
        return own[FAILURES].mean, float(np.mean(ratios)) if ratios else 0.0

    return rank


def _html(rows: tables.Table, commands: Sequence[str] = ()) -> str:
    heads = (f'<th title="{escape(MEANINGS.get(n, ""))}">{escape(n)}</th>' for n in rows[0])
    lines = [
        "".join(heads)
        + '<th style="text-align:left">replay its worst episode</th>' * bool(commands)
    ]
    for index, row in enumerate(rows[1:]):
        command = f"<td><code>{escape(commands[index])}</code></td>" if commands else ""
        lines.append("".join(f"<td>{escape(cell)}</td>" for cell in row) + command)
    return f"<table>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>"


def _plots(results: Sequence[Result], clips: tables.Groups) -> str:
    """Each episode's errors by clip, and how long the robots stayed up."""
    figure = Figure((12, max(3.5, 1 + 0.22 * len(clips))), layout="constrained")
    errors, drifts, survival = figure.subplots(1, 3)
    place = {group[0].episode.clip: -index for index, group in enumerate(clips.values())}
    times = np.linspace(0, results[0].episode.steps * DT, 200)
    for case, group in tables.grouped(results, lambda episode: episode.case).items():
        places = [place[result.episode.clip] for result in group]
        for axes, name in ((errors, "mpjpe_m"), (drifts, "drift_m")):
            axes.plot([result.figures[name] for result in group], places, ".")
            axes.set(xlabel=name, yticks=[])
        upright = [100 * np.mean([not r.fell or r.seconds > t for r in group]) for t in times]
        survival.plot(times, upright, label=case)
    errors.set_yticks(list(place.values()), list(clips), parse_math=False)
    survival.set(xlabel="seconds", ylabel="% on their feet")
    survival.legend()
    figure.savefig(image := io.BytesIO(), format="png")
    encoded = base64.b64encode(image.getvalue()).decode()
    return f'<img alt="plots" src="data:image/png;base64,{encoded}">'


def _section(results: Sequence[Result], policy: Path, against: Comparison | None) -> Iterator[str]:
    first, badness = results[0].episode, _badness(results)

    def worst_first(groups: tables.Groups) -> tables.Groups:
        return dict(sorted(groups.items(), key=lambda item: badness(item[1]), reverse=True))

    def with_commands(groups: tables.Groups) -> str:
        worst = (max(group, key=lambda result: badness([result])) for group in groups.values())
        return _html(tables.table(groups), [replay_command(r.episode, policy) for r in worst])

    yield f"<h2>{first.trial}</h2><p>{TRIALS[first.trial].about}"
    yield f" Episodes of {first.steps * DT:g} s."
    if (shove := tables.shove_survived(results)) is not None:
        yield f" The area under the curve of survival is <b>{shove:.0f} N s</b>."
    cases = worst_first(tables.grouped(results, lambda episode: episode.case))
    cases, clips = cases | {tables.ALL: list(results)}, worst_first(tables.by_clip(results))
    yield f"</p>{with_commands(cases)}"
    if against:
        yield "<h3>This policy less the other, episode by episode</h3>"
        paired = against.within({"": list(results)})[""]
        yield _html(paired.table(cases) + paired.table(clips)[1:])
    if clips:
        rows = {
            f"{clip}: {case}": part
            for clip, group in clips.items()
            for case, part in tables.grouped(group, lambda episode: episode.case).items()
        }
        yield f"<h3>By clip</h3>{with_commands(worst_first(rows))}{_plots(results, clips)}"


def page(title: str, policy: Path, results: Sequence[Result], against: Comparison | None) -> str:
    used = {FAILURES, *(name for result in results for name in result.figures)}
    meanings = (f"<dt>{n}</dt><dd>{escape(text)}</dd>" for n, text in MEANINGS.items() if n in used)
    trials = tables.by_trial(results).values()
    return (
        f'<!doctype html><meta charset="utf-8"><title>MHC evaluation</title><style>{_STYLE}</style>'
        f"<h1>{escape(title)}</h1>"
        + (f"<p>Verdict: <b>{against.verdict}</b></p>" if against else "")
        + f"<p>{_READING} The worst rows come first.</p><dl>{''.join(meanings)}</dl>"
        + "".join(part for group in trials for part in _section(group, policy, against))
    )
