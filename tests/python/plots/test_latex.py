import re
import subprocess

import pandas as pd
import pytest
from analysis.synthetic import make_trials, spoil

from headrace import summarize
from headrace._render.plots.arrangement import build_chart
from headrace._render.plots.tables import tabulate
from headrace._render.tables.formats import format_table
from headrace._render.tables.latex import Cell, Table, tables_to_latex, to_latex
from headrace._render.tables.latex_text import escape
from headrace._schema.plot_spec import read_spec

HOSTILE = [r"\input{x}", "[1pt]a", "*b", "$5%&#", "a_b^c~d", "<i>|", "^^5cend", "--x", "}{", '!`"']


def table_of(trials, **entry):
    (table,) = tabulate([build_chart(trials, read_spec(entry))])
    return table


def test_a_table_holds_the_medians_and_intervals_of_the_summary():
    trials = make_trials(workers=[1, 2, 4], allocator=["glibc", "jemalloc"])
    table = table_of(trials, x="workers", by="allocator")
    assert (table.corner, table.rows) == ("Workers", ["1", "2", "4"])
    assert table.heading == "Throughput (M tuples/s)"
    summary = summarize(trials)
    for name, cells in table.columns:
        wanted = summary[summary.allocator == name].filter(like="throughput_per_s").to_numpy()
        for cell, values in zip(cells, wanted, strict=True):
            shown = map(float, re.findall(r"[\d.]+", f"{cell.number} {cell.detail}"))
            assert list(shown) == pytest.approx(values / 1e6, rel=0.005)
        assert [cell.marks for cell in cells] == ["", "o", "o"]


def test_estimates_are_marked_and_what_is_unavailable_is_a_dash():
    trials = make_trials(1, allocator=["glibc", "hoard"])
    trials = spoil(trials, trials.allocator == "hoard", status="unavailable")
    latex = tables_to_latex([table_of(trials, x="allocator", y="power_w", kind="bar")])
    assert re.search(r"glibc & [\d.]+\\rlap\{\\textsuperscript\{e\}\} \\\\\nhoard & -- ", latex)
    assert "Power, estimated (W)" in latex and "hoard: not installed" in latex
    assert "Estimated from CPU time" in latex and "More threads" not in latex


def test_many_series_become_rows_and_a_baseline_has_its_own_column():
    trials = make_trials(1, workers=[1], pattern=["seq", "key_farm", "win_farm"])
    table = table_of(trials, x="workers", by="pattern")
    assert table.rows == ["seq", "key_farm", "win_farm"]
    filled = {name: [bool(cell.number) for cell in cells] for name, cells in table.columns}
    assert filled == {"1": [False, True, True], "n/a": [True, False, False]}


def test_points_that_share_a_measured_x_each_keep_a_row():
    trials = make_trials(1, workers=[1, 2, 4])
    table = table_of(trials.assign(threads=trials.workers.clip(2)), x="threads")
    assert table.rows == ["2", "2", "4"]


def test_a_table_that_is_wider_than_a_page_is_continued():
    columns = [(f"c{index}", [Cell("1.00", "", "[0.900, 1.10]")]) for index in range(9)]
    latex = tables_to_latex([Table("", "x", ["1"], "y", columns)])
    assert latex.count(r"\toprule") == 3
    assert re.findall(r"c\d", latex) == [name for name, _ in columns]
    assert r"\bottomrule" in tables_to_latex([Table("", "x", [], "y", [("no rows", [])])])


def test_text_becomes_ascii_with_no_command_of_its_own():
    assert escape("2 µs × 3") == r"2 \ensuremath{\mu}s \ensuremath{\times} 3"
    assert escape("é\n\n中\x1b") == r"\'{e} {[}U+4E2D{]}\textbackslash{}x1b"
    for text in HOSTILE:
        rest = re.sub(
            r"\\(text\w+|char34|ensuremath|sim|kern0pt|[^a-z])|\{[][*]\}", "", escape(text)
        )
        assert not re.search(r"[\\$%&#_^~<>|\[\]*`\"]|--", rest)


@pytest.mark.slow
@pytest.mark.parametrize("preamble", ["", r"\usepackage[T1]{fontenc}"])
def test_pdflatex_prints_any_text_as_it_is_within_the_page(tmp_path, preamble):
    names = [*HOSTILE, "µs × é 中 \x00\x7f\r"]
    trials = make_trials(variants={name: {} for name in names}, workers=[1, 2])
    text = " ".join(names)
    verdicts = pd.DataFrame({"id": names * 9, "claim": text, "why": "a/long_path" * 9, "n": None})
    parts = [
        tables_to_latex([table_of(trials, x="workers", by="variant", title=text, ylabel=text)]),
        tables_to_latex([table_of(trials[trials.workers == 1], x="variant", xlabel=text)]),
        to_latex(verdicts, wide_columns=["claim", "why"]),
        format_table(make_trials(workers=[1, 2], allocator=["glibc", "slab"]), "latex"),
    ]
    (tmp_path / "tables.tex").write_text("\n".join(parts), encoding="ascii")
    (tmp_path / "paper.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{array,booktabs,longtable}}{preamble}"
        r"\begin{document}\input{tables}\end{document}"
    )

    def output_of(*command):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True, timeout=60)
        return done.stdout.decode(errors="replace")

    assert "Overfull" not in output_of("pdflatex", "-interaction=nonstopmode", "paper.tex")
    printed = output_of("pdftotext", "-layout", "paper.pdf", "-")
    # Without T1, an underscore is a rule and not a character.
    for name in [r"\input{x}", "[1pt]a", "*b", "$5%&#", "<i>|", "5cend", "--x", "}{", "[U+4E2D]"]:
        assert printed.count(name) >= 9
