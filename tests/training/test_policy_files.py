import json

import numpy as np
import pytest
from fuzzing import damaged
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ROOT

import evolvarium

STORED = sorted((ROOT / "tests/data/format-1").glob("*.json"))
SCORES = json.loads((ROOT / "tests/data/format-1-scores.json").read_text())


@pytest.mark.parametrize("name", SCORES)
def test_files_of_format_1_replay_with_the_same_bits(name):
    assert evolvarium.evaluate(ROOT / "tests/data/format-1" / name).fitness[0] == SCORES[name]


def test_a_file_as_people_save_it_loads_the_same(champion, tmp_path):
    stored = json.loads(champion.to_text()) | {"method": "AHHS", "task": " Pendulums"}
    stored["method_options"]["rules"] = 3e1
    path = tmp_path / "mes pendules é" / "policy (1).json"
    path.parent.mkdir()
    path.write_text(json.dumps(stored, indent=4), encoding="utf-8-sig", newline="\r\n")
    assert evolvarium.load(path).to_text() == champion.to_text()


def test_saving_and_loading_keep_everything(champion, tmp_path):
    evolvarium.save(champion, tmp_path / "new" / "policy.json")
    loaded = evolvarium.load(tmp_path / "new" / "policy.json")
    assert (loaded.settings, loaded.genome, loaded.made_by) == (
        champion.settings,
        champion.genome,
        evolvarium.__version__,
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[: len(text) // 2], "cut off"),
        (lambda text: "", "cut off"),
        (lambda text: "[" * 100_000, "not a usable"),
        (lambda text: "{}", "evolvarium-policy"),
        (lambda text: text.replace('"format_version": 1', '"format_version": 2'), "newer release"),
        (lambda text: text.replace('"rules": 30', '"rules": 31'), "shape"),
        (lambda text: text.replace('"genome"', '"gnome"'), "lacks 'genome'"),
        (lambda text: text.replace('"ahhs"', '"os:system"'), "Unknown method"),
        (lambda text: text + " " * (64 << 20), "limit of 64 MB"),
    ],
)
def test_a_broken_file_gets_a_message_that_names_it(champion, tmp_path, change, message):
    path = tmp_path / "policy.json"
    path.write_text(change(champion.to_text()))
    with pytest.raises(evolvarium.InputError, match=message) as caught:
        evolvarium.load(path)
    assert "policy.json" in str(caught.value)


def test_missing_and_foreign_files_are_named(tmp_path):
    (tmp_path / "wide.json").write_text("{}", encoding="utf-16")
    for source, message in (
        ("none.json", "Cannot read"),
        (".", "no finished run"),
        ("wide.json", "UTF-8"),
    ):
        with pytest.raises(evolvarium.InputError, match=message):
            evolvarium.load(tmp_path / source)


@pytest.mark.parametrize(
    "original", [*STORED, ROOT / "evolvarium/zoo/tmaze-reference.json"], ids=lambda path: path.stem
)
@settings(max_examples=150)
@given(data=st.data())
def test_a_damaged_file_is_refused_or_acts_within_bounds(original, tmp_path, data):
    path = tmp_path / "policy.json"
    path.write_text(json.dumps(data.draw(damaged(json.loads(original.read_text())))))
    try:
        policy = evolvarium.load(path)
    except evolvarium.InputError:
        return
    action = policy.act(np.full((2, len(policy.settings.task.body.sensors)), 0.5))
    assert (abs(action) <= 1).all()
