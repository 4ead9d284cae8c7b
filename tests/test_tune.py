import re
from importlib import import_module
from pathlib import Path

import pytest

import tensorstudio as ts
from benchmarks import damage, tune
from tensorstudio.patches.denoise import tuned


@pytest.mark.parametrize("subject", tune.SUBJECTS.values(), ids=list(tune.SUBJECTS))
def test_each_number_can_be_changed_alone_and_is_read_through_its_module(subject):
    module = import_module(subject.module)
    source = "".join(path.read_text("utf-8") for path in Path(ts.__file__).parent.rglob("*.py"))
    paths = [path for path, _ in tune.numbers(module)]
    assert {path[0] for path in paths} <= set(re.findall(r"\btuned\.(\w+)", source))
    for name, *within in paths[:: len(paths) // 100 + 1]:
        held = getattr(module, name)
        expected = dict(tune.numbers(held)) | {tuple(within): 12345}
        assert dict(tune.numbers(tune.changed(held, tuple(within), 12345))) == expected


def test_a_far_move_scores_worse_and_the_number_is_put_back(monkeypatch, capsys):
    face = ts.Dataset(ts.sample("astronaut").values[40:104, 90:154] / 255, "image")
    cases = {"Face": tune.synthetic([face], damage.noise(0.1))}
    monkeypatch.setitem(tune.SUBJECTS, "toy", tune.Subject(tuned.__name__, lambda _: cases))
    before = tuned.PASSES

    tune.main(["toy", "PASSES.colour.0.noise_scale", "--factor", "20"])

    rows = [line.split(" | ") for line in capsys.readouterr().out.splitlines()[-2:]]
    now = before["colour"][0].noise_scale
    assert [row[1] for row in rows] == [f"{now:g} → {moved:g}" for moved in (now / 20, now * 20)]
    assert all(float(row[2]) < -0.2 for row in rows)
    assert tuned.PASSES is before


def test_an_unknown_number_is_refused(capsys):
    with pytest.raises(SystemExit):
        tune.main(["filling", "MOMENT"])
    assert "no number MOMENT" in capsys.readouterr().err
