import re
import subprocess

import pytest
from analysis.shown import shown
from analysis.synthetic import make_trials, spoil
from internals import Column, Table, to_longtable, to_tabulars
from plots.pictures import draw_figure

from headrace import summarize

HOSTILE = [r"\input{x}", "[1pt]a", "*b", "$5%&#", "a_b^c~d", "<i>|", "^^5cend", "--x", "}{", '!`"']


def as_latex(text):
    trials = make_trials(1, variants={text: {}, "other": {}})
    return re.search(r"\\endfoot\n(.*?) & ", shown(trials, "latex"))[1]


def latex_of(trials, folder, *plots):
    assert draw_figure(trials, folder, *plots) is None
    return (folder / "figure.tex").read_text()


def headings_in(latex):
    return re.findall(r"\\multicolumn\{\d+\}\{\w\}\{(.*?)\}", latex)


def rows_in(latex):
    body = re.search(r"\\midrule\n(.*?)\\bottomrule", latex, re.DOTALL)[1]
    return [[cell.strip() for cell in row.split("&")] for row in body.split("\\\\\n")[:-1]]


def test_a_table_holds_the_medians_and_intervals_of_the_summary(tmp_path):
    trials = make_trials(workers=[1, 2, 4], allocator=["glibc", "jemalloc"])
    latex = latex_of(trials, tmp_path, {"x": "workers", "by": "allocator"})
    assert headings_in(latex) == ["Throughput (M tuples/s)", "glibc", "jemalloc"]
    assert "Workers & " in latex
    rows, summary = rows_in(latex), summarize(trials)
    assert [row[0] for row in rows] == ["1", "2", "4"]
    for workers, *cells in rows:
        wanted = summary[summary.workers == int(workers)].filter(regex="^throughput_per_s")
        numbers = map(float, re.findall(r"[\d.]+", " ".join(cells)))
        assert list(numbers) == pytest.approx(wanted.to_numpy().ravel() / 1e6, rel=0.005)
    assert [" ".join(row).count(r"\textsuperscript{o}") for row in rows] == [0, 2, 2]


def test_estimates_are_marked_and_what_is_unavailable_is_a_dash(tmp_path):
    trials = make_trials(1, allocator=["glibc", "hoard"])
    trials = spoil(trials, trials.allocator == "hoard", status="unavailable")
    latex = latex_of(trials, tmp_path, {"x": "allocator", "y": "power_w", "kind": "bar"})
    cells = dict(rows_in(latex))
    assert re.fullmatch(r"[\d.]+\\rlap\{\\textsuperscript\{e\}\}", cells["glibc"])
    assert cells["hoard"] == "--"
    assert "Power, estimated (W)" in latex and "hoard: not installed" in latex
    assert "CPU time" in latex and "More threads" not in latex


def test_many_series_become_rows_and_a_baseline_has_its_own_column(tmp_path):
    trials = make_trials(1, workers=[1], pattern=["seq", "key_farm", "win_farm"])
    latex = latex_of(trials, tmp_path, {"x": "workers", "by": "pattern"})
    assert headings_in(latex)[-2:] == ["1", "n/a"]
    assert [(name, bool(one), bool(none)) for name, one, none in rows_in(latex)] == [
        ("seq", False, True),
        (r"key\_farm", True, False),
        (r"win\_farm", True, False),
    ]


def test_points_that_share_a_measured_x_each_keep_a_row(tmp_path):
    trials = make_trials(1, workers=[1, 2, 4])
    latex = latex_of(trials.assign(threads=trials.workers.clip(2)), tmp_path, {"x": "threads"})
    assert [row[0] for row in rows_in(latex)] == ["2", "2", "4"]


def test_a_table_that_is_wider_than_a_column_is_continued(tmp_path):
    names = [f"c{index}" for index in range(6)]
    trials = make_trials(workers=range(1, 7), allocator=names)
    latex = latex_of(trials, tmp_path, {"x": "workers", "by": "allocator"})
    assert latex.count(r"\toprule") > 1
    assert re.findall(r"c\d", latex) == names


def test_a_table_may_have_no_rows():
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
    lines = {"x": "workers", "by": "variant", "size": "12x12"}
    parts = [
        latex_of(trials, tmp_path / "a", lines | {"title": text, "ylabel": text}),
        latex_of(
            trials[trials.workers == 1],
            tmp_path / "b",
            {"x": "variant", "xlabel": text, "size": "12x12"},
        ),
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
