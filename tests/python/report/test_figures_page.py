"""The report of a folder of figures."""

import base64
import io
import json
import re

import numpy as np
import pytest
from harness_support import REPOSITORY, edit_json
from PIL import Image
from report.folders import (
    FAILS,
    HOLDS,
    SVG,
    UNCLEAR,
    UNTESTABLE,
    cards,
    claim,
    commands,
    failing,
    finding,
    page_of,
    record,
    section,
    store_figures,
    store_run,
    words,
)

import headrace


def pictures(page):
    found = re.findall(r'src="data:image/([\w+]+);base64,(.*?)"', page)
    return [(kind, base64.b64decode(content)) for kind, content in found]


def test_a_summary_of_each_paper_comes_first_and_claims_stand_under_their_figure(tmp_path):
    findings = [finding(f"s{n}", "above 1", HOLDS, ours="2 (1.9–2.1)") for n in range(4)]
    findings.append(finding("a / b", "above 3", FAILS, ours="1.5 (1.4–1.6)"))
    premise = {"text": "Threads contend.", "state": "not met", "detail": "needs 8 cores"}
    observed = {"premises": [premise], "observation": "as claimed"}
    claims = [
        claim("f.1", "A beats B.", "10% faster", FAILS, marks=["reduced"], findings=findings),
        claim("f.2", "It scales.", "", UNTESTABLE, reason="needs 24 cores", **observed),
        claim("f.3", "It was fitted.", "", HOLDS, marks=["calibration"]),
    ]
    figures = {"f": record("f", *claims, paper={"citation": "Someone 2020"})}
    figures["g"] = record("g", claim("g.1", "Mine.", "", UNCLEAR))
    page = page_of(store_figures(tmp_path, figures))
    assert re.findall(r'<section id="(\w+)"', page) == ["verdicts", "figures", "machine", "repeat"]
    theirs, mine = cards(page)
    assert theirs.startswith("Someone 2020") and f"1 {UNCLEAR} g.1" in mine
    assert f"1 {FAILS} f.1" in theirs and f"1 {UNTESTABLE}" in theirs and "1 as claimed" in theirs
    assert HOLDS not in theirs and "calibration: f.3" in theirs
    assert "A beats B." not in section(page, "verdicts")

    text = words(section(page, "figures").split("<article")[1])
    facts = [FAILS, "reduced", "A beats B.", "10% faster", "a / b", "1.5 (1.4–1.6)", "above 3"]
    assert re.search(r"\W+(expected )?".join(map(re.escape, ["f.1", *facts])), text)
    assert "s3: 2 (1.9–2.1)" in text
    assert "as claimed It scales. Premise not met: Threads contend. (needs 8 cores)" in text


def test_a_figure_shows_the_troubles_of_its_runs_and_profiles(tmp_path):
    figures = {"f": record("f", claim_run="c"), "g": record("g", claim_run="c"), "p": record("p")}
    figures |= {"broken": record("broken"), "none": record("none", error="unavailable: no perf")}
    store_figures(tmp_path, figures)
    store_run(tmp_path / "f", [({}, {"oversubscribed": True})])
    store_run(tmp_path / "claims/c", [failing("killed by SIGSEGV")], repeats=2)
    (store_run(tmp_path / "broken", [({}, {})]) / "manifest.json").write_text("{")
    (tmp_path / "p/points/0").mkdir(parents=True)
    (tmp_path / "p/profile.json").write_text("{}")
    result = {"columns": {"status": "timeout", "error": "too slow"}, "notes": []}
    (tmp_path / "p/points/0/result.json").write_text(
        json.dumps(result | {"totals": {}, "tables": {}})
    )

    page = page_of(tmp_path)
    assert "3 trials failed, in f , g , p ." in words(page)
    assert "any claims are missing here: none ." in words(page)
    f, g, p, broken, none = map(words, section(page, "figures").split("<article")[1:])
    assert "Warnings: oversubscribed" in f and "oversubscribed" not in g
    assert "2 failed trials in the claims' run" in g and "killed by SIGSEGV" in g
    assert "too slow timeout 1" in p
    assert "broken/manifest.json is damaged" in broken
    assert "Not drawn. Unavailable: no perf" in none
    assert str(tmp_path) not in page


def test_a_picture_is_the_svg_or_else_the_png_and_is_shrunk_if_large(tmp_path):
    names = ["both", "cut", "large", "junk", *map(str, range(41))]
    store_figures(tmp_path, {name: record(name) for name in names})
    for name in ("both", "cut"):
        Image.new("RGB", (8, 8)).save(tmp_path / f"{name}.png")
    (tmp_path / "both.svg").write_text(SVG.format(""))
    (tmp_path / "cut.svg").write_text(SVG[:-9])
    (tmp_path / "large.svg").write_text(SVG.format(" " * 100_000))
    noise = np.random.default_rng(1).integers(0, 256, (200, 300, 3), np.uint8)
    Image.fromarray(noise).save(tmp_path / "large.png", dpi=(300, 300))
    (tmp_path / "junk.png").write_text("no picture")

    both, cut, large = pictures(page_of(tmp_path))
    assert both == ("svg+xml", SVG.format("").encode())
    assert cut == ("png", (tmp_path / "cut.png").read_bytes())
    assert Image.open(io.BytesIO(large[1])).size == (150, 100)


def test_links_out_of_the_folder_are_not_followed(tmp_path):
    folder = store_figures(tmp_path / "theirs", {"f": record("f")})
    (tmp_path / "f.svg").write_text(SVG.format("secret"))
    (tmp_path / "f.csv").write_text("a\nsecret\n")
    (tmp_path / "report.html").write_text("mine")
    store_run(tmp_path / "f", [failing("secret")], repeats=1)
    for name in ("f.svg", "f.csv", "f", "report.html"):
        (folder / name).symlink_to(tmp_path / name)

    page = page_of(folder)
    assert "secret" not in page and not pictures(page)
    assert (tmp_path / "report.html").read_text() == "mine"


def test_data_is_rounded_for_the_eye_and_cut_short(tmp_path):
    store_figures(tmp_path, {"f": record("f")})
    (tmp_path / "f.csv").write_text("series,empty,y\n" + "'=a,,1234567.891\n" * 250)
    page = page_of(tmp_path)
    assert page.count('<td>=a</td><td class="number" data-value="1234567.891">1,234,568<') == 200
    assert "first 200 of the 250 rows of f.csv" in page


def test_commands_are_grouped_by_their_options(tmp_path):
    shipped = json.loads((REPOSITORY / "results/reference/figures.json").read_text())["figures"]
    figures = {name: record(name) for name in shipped}
    figures["mine"] = record("my figures/mine.yaml", keys=["workers=range(1,3)"])
    assert commands(page_of(store_figures(tmp_path, figures))) == [
        "headrace figures --scale quick",
        "headrace figures 'my figures/mine.yaml' 'workers=range(1,3)' --scale quick",
    ]
    some = {name: figures[name] for name in list(figures)[:2]}
    expected = f"headrace figures {' '.join(some)} --scale quick"
    assert commands(page_of(store_figures(tmp_path, some))) == [expected]


def test_an_index_of_the_wrong_shape_is_refused(tmp_path):
    edit_json(store_figures(tmp_path, {}) / "figures.json", machine=7)
    with pytest.raises(headrace.InputError, match="damaged"):
        headrace.report(tmp_path)
