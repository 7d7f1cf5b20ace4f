"""Plots and stored pictures as data URIs. In an <img>, an SVG runs and fetches nothing."""

import base64
import io
import re
from dataclasses import dataclass, replace
from pathlib import Path

from PIL import Image

from headrace._errors import InputError
from headrace._render.pages.privacy import inside
from headrace._render.pages.stored import StoredRun
from headrace._render.plots.arrangement import build_chart
from headrace._render.plots.figure import draw_charts
from headrace._render.plots.files import read_specs
from headrace._render.plots.style import freeze_layout
from headrace._schema.columns import find_metric
from headrace._schema.plot_spec import DISTRIBUTED, Spec

_MOST_PLOTS = 12
_MOST_PANELS = 9
_MOST_PANELS_OF_LARGE_RUN = 3
_MOST_SERIES = 30
_MOST_MARKS = 1500
_LARGE_RUN_TRIALS = 2000
_LARGEST_PLOT_BYTES = 500_000
_LARGEST_FILE_BYTES = 20_000_000
# At this scale the 9-point text of a plot is about as large as the page's.
_PIXELS_PER_INCH = 112
_SHRUNK_DPI = 150
_SVG_SIZE = re.compile(rb'<svg\b[^>]*?\bwidth="([\d.]+)pt"[^>]*?\bheight="([\d.]+)pt"')


@dataclass(frozen=True)
class Picture:
    """`size` is in CSS pixels. Without a `uri`, `note` says why there is none."""

    subject: str
    uri: str = ""
    size: tuple[int, int] | None = None
    note: str = ""


def plots_of(run: StoredRun) -> list[Picture]:
    """Draw the plots of the run's experiment, or the default ones."""
    if not run.ok.any():
        return []
    entries = run.manifest.experiment.get("plots") or []
    pictures: list[Picture] = []
    # One at a time, so that a bad entry spoils no other. No entry means the defaults.
    for chosen in [[entry] for entry in entries[:_MOST_PLOTS]] or [[]]:
        try:
            pictures += [_plot(run, spec) for spec in read_specs(run.trials, chosen)]
        except InputError as error:
            pictures.append(_undrawn(run, "A plot", error))
    if len(entries) > _MOST_PLOTS:
        note = (
            f"These are the first {_MOST_PLOTS} of {len(entries)} plots; headrace plot draws all."
        )
        pictures.append(Picture("", note=note))
    return pictures


def _plot(run: StoredRun, spec: Spec) -> Picture:
    metric = find_metric(spec.y)
    subject = metric.label if metric else spec.y
    subject = DISTRIBUTED[spec.distributed] if spec.shows_distribution else subject
    subject = spec.title or ("Timeline" if spec.kind == "timeline" else subject)
    try:
        return _drawn(run, spec, subject)
    except Exception as error:  # Whatever a plot asks of Matplotlib, the rest is worth having.
        return _undrawn(run, subject, error)


def _undrawn(run: StoredRun, subject: str, error: Exception) -> Picture:
    return Picture(subject, note=f"{subject} is not drawn. {run.shareable(str(error))}")


def _drawn(run: StoredRun, spec: Spec, subject: str) -> Picture:
    advice = "Choose some of the trials, and pass them to headrace.plot."
    has_samples = spec.kind == "timeline" or spec.shows_distribution
    is_large = len(run.trials) > _LARGE_RUN_TRIALS
    if has_samples and is_large:
        raise InputError(f"It would read the samples of {len(run.trials):,} trials. {advice}")
    chart, note = build_chart(run.trials, spec), ""
    most = _MOST_PANELS_OF_LARGE_RUN if is_large else _MOST_PANELS
    if len(stacks := chart.stacks) > most:
        chart = replace(chart, panels=[each for stack in stacks[:most] for each in stack])
        note = f"The first {most} of {len(stacks):,} panels."
    series = len({each.label for each in chart.series})
    marks = 0 if has_samples else sum(len(each.points) for each in chart.series)
    if series > _MOST_SERIES or marks > _MOST_MARKS:
        amount = f"{series:,} series" if series > _MOST_SERIES else f"{marks:,} marks"
        raise InputError(f"It has {amount}, too many to read. {advice}")

    figure = draw_charts([chart], None)
    freeze_layout(figure)
    figure.savefig(content := io.BytesIO(), format="svg", metadata={"Date": None})
    if content.tell() <= _LARGEST_PLOT_BYTES:
        return replace(_svg(subject, content.getvalue()), note=note)
    figure.savefig(content := io.BytesIO(), format="png", dpi=_SHRUNK_DPI)
    return replace(_png(subject, content.getvalue(), _LARGEST_PLOT_BYTES), note=note)


def stored_picture(folder: Path, name: str, allowance: int) -> Picture | None:
    """Return NAME.svg; or NAME.png, if that is missing, damaged or over `allowance` bytes."""
    svg, png = (_content(inside(folder, f"{name}.{kind}")) for kind in ("svg", "png"))
    is_whole = b"<svg" in svg and svg.rstrip().endswith(b"</svg>")
    if png and not (is_whole and len(svg) <= allowance):
        try:
            return _png(name, png, allowance)
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
            pass  # Pillow raises any of these for a damaged file.
    return _svg(name, svg) if is_whole else None


def _content(path: Path | None) -> bytes:
    try:
        if path and path.is_file() and path.stat().st_size <= _LARGEST_FILE_BYTES:
            return path.read_bytes()
    except OSError:
        pass
    return b""


def _svg(subject: str, content: bytes) -> Picture:
    found = _SVG_SIZE.search(content[:2000])
    size = _pixels(float(found[1]), float(found[2]), 72) if found else None
    return Picture(subject, _uri("svg+xml", content), size)


def _png(subject: str, content: bytes, allowance: int) -> Picture:
    with Image.open(io.BytesIO(content), formats=["PNG"]) as image:
        image.load()
        dpi = image.info.get("dpi", [0])[0] or _PIXELS_PER_INCH
        size = _pixels(*image.size, dpi)
        if len(content) > allowance:
            flat = Image.new("RGBA", image.size, "white")
            flat.alpha_composite(image.convert("RGBA"))
            flat = flat.convert("RGB").reduce(max(round(dpi / _SHRUNK_DPI), 1))
            flat.quantize(method=Image.Quantize.FASTOCTREE).save(small := io.BytesIO(), "PNG")
            content = min(content, small.getvalue(), key=len)
    return Picture(subject, _uri("png", content), size)


def _pixels(width: float, height: float, per_inch: float) -> tuple[int, int]:
    return round(width / per_inch * _PIXELS_PER_INCH), round(height / per_inch * _PIXELS_PER_INCH)


def _uri(kind: str, content: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
