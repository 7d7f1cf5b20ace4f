import re
import subprocess

import pytest
from analysis.shown import shown
from analysis.synthetic import make_trials, spoil
from plots.charts import table_of

from headrace import summarize
from headrace._render.tables.latex import to_longtable, to_tabulars
from headrace._render.tables.model import Cell, Column, Table

HOSTILE = [r"\input{x}", "[1pt]a", "*b", "$5%&#", "a_b^c~d", "<i>|", "^^5cend", "--x", "}{", '!`"']


def as_latex(text):
    return re.search(r"\\endfoot\n(.*) \\\\\n", to_longtable(Table.of_rows([["h"], [text]])))[1]


def test_a_table_holds_the_medians_and_intervals_of_the_summary():
    trials = make_trials(workers=[1, 2, 4], allocator=["glibc", "jemalloc"])
    table = table_of(trials, x="workers", by="allocator")
    names, *columns = table.columns
    assert names.texts == ["Workers", "1", "2", "4"]
    assert table.heading == "Throughput (M tuples/s)"
    assert [column.heading for column in columns] == ["glibc", "jemalloc"]
    summary = summarize(trials)
    for column in columns:
        wanted = summary[summary.allocator == column.heading].filter(like="throughput_per_s")
        for cell, values in zip(column.cells, wanted.to_numpy(), strict=True):
            numbers = map(float, re.findall(r"[\d.]+", f"{cell.text} {cell.detail}"))
            assert list(numbers) == pytest.approx(values / 1e6, rel=0.005)
        assert [cell.marks for cell in column.cells] == ["", "o", "o"]


def test_estimates_are_marked_and_what_is_unavailable_is_a_dash():
    trials = make_trials(1, allocator=["glibc", "hoard"])
    trials = spoil(trials, trials.allocator == "hoard", status="unavailable")
    latex = to_tabulars([table_of(trials, x="allocator", y="power_w", kind="bar")])
    assert re.search(r"glibc & [\d.]+\\rlap\{\\textsuperscript\{e\}\} \\\\\nhoard & -- ", latex)
    assert "Power, estimated (W)" in latex and "hoard: not installed" in latex
    assert "Estimated from CPU time" in latex and "More threads" not in latex


def test_many_series_become_rows_and_a_baseline_has_its_own_column():
    trials = make_trials(1, workers=[1], pattern=["seq", "key_farm", "win_farm"])
    names, *columns = table_of(trials, x="workers", by="pattern").columns
    assert names.texts == ["", "seq", "key_farm", "win_farm"]
    filled = {each.heading: [bool(cell.text) for cell in each.cells] for each in columns}
    assert filled == {"1": [False, True, True], "n/a": [True, False, False]}


def test_points_that_share_a_measured_x_each_keep_a_row():
    trials = make_trials(1, workers=[1, 2, 4])
    table = table_of(trials.assign(threads=trials.workers.clip(2)), x="threads")
    assert table.columns[0].texts == ["Threads", "2", "2", "4"]


def test_a_table_that_is_wider_than_a_page_is_continued():
    columns = [Column(f"c{index}", [Cell("1.00", detail="[0.900, 1.10]")]) for index in range(9)]
    latex = to_tabulars([Table([Column.of("x", ["1"]), *columns], heading="y")])
    assert latex.count(r"\toprule") == 3
    assert re.findall(r"c\d", latex) == [column.heading for column in columns]
    assert r"\bottomrule" in to_tabulars([Table.of_rows([["x", "no rows"]])])


def test_text_becomes_ascii_with_no_command_of_its_own():
    assert as_latex("2 µs × 3") == r"2 \ensuremath{\mu}s \ensuremath{\times} 3"
    assert as_latex("é 中 \x1b") == r"\'e {[}U+4E2D{]} \textbackslash{}x1b"
    for text in HOSTILE:
        ours = r"\\ensuremath\{[<>]\}|\\(text\w+|char34|ensuremath|sim|kern0pt|[^a-z])|\{[][*]\}"
        assert not re.search(r"[\\$%&#_^~<>|\[\]*`\"]|--", re.sub(ours, "", as_latex(text)))


@pytest.mark.slow
@pytest.mark.parametrize("preamble", ["", r"\usepackage[T1]{fontenc}"])
def test_pdflatex_prints_any_text_as_it_is_within_the_page(tmp_path, preamble):
    names = [*HOSTILE, "µs × é 中 \x00\x7f\r"]
    trials = make_trials(variants={name: {} for name in names}, workers=[1, 2])
    text = " ".join(names)
    verdicts = [
        ["id", "claim", "why", "n"],
        *([name, text, "a/long_path" * 9, ""] for name in names * 9),
    ]
    alphabets = " ".join(map(chr, [*range(0xA0, 0x460), *range(0x2010, 0x2270)]))
    parts = [
        to_tabulars([table_of(trials, x="workers", by="variant", title=text, ylabel=text)]),
        to_tabulars([table_of(trials[trials.workers == 1], x="variant", xlabel=text)]),
        to_longtable(Table.of_rows(verdicts, prose=["claim", "why"])),
        to_longtable(Table([Column.of("none", [])], notes=[alphabets])),
        shown(make_trials(workers=[1, 2], allocator=["glibc", "slab"]), "latex"),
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
