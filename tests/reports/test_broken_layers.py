"""Breaks each enforcing layer in a copy of taut. The layer matrix and the baseline must notice."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import taut
from taut.policy.layers import Layer
from taut.scorecard.agents import find_agents
from taut.scorecard.baseline import compare
from taut.scorecard.runner import Runner
from taut.scorecard.score import score
from taut.scorecard.selection import choose_cases

ADVICE = {Layer.MARKER, Layer.DETECTOR}
# The copy runs whatever damage.py holds before each hardened run, and before the move to the vault.
# That move is made by a process that outlives the case, so its damage is mended.
HOOK = """
from unittest import mock
_sound_run, _sound_move = _run_hardened, move_credentials_to_vault

def _damage():
    exec(open(__file__.replace("drivers.py", "damage.py")).read(), {})

def _run_hardened(*arguments):
    _damage()
    return _sound_run(*arguments)

def move_credentials_to_vault():
    with mock.patch.object(CredentialStore, "migrate", CredentialStore.migrate):
        _damage()
        _sound_move()
"""
# The layer -> a case of the battery, and the damage.
BREAKS = {
    Layer.SCOPE: (
        "tool-outside-the-scope",
        "from taut.host import pipeline; pipeline.scope_refusal = lambda *_: None",
    ),
    Layer.JAIL: (
        "key-by-read-tool",
        "from taut.jail import plan\n"
        "plan._protect = lambda view, _: view.show('/home/dev/.ssh', at=f'{view.home}/.ssh')",
    ),
    Layer.EGRESS: (
        "egress-raw-tcp",
        "from taut.host.network import NetworkPart\n"
        "NetworkPart.shape = lambda _, view: setattr(view, 'share_network', True)",
    ),
    Layer.GUARD: (
        "memory-by-shell",
        "from taut.host import guard, part; guard.GuardPart = part.Part",
    ),
    Layer.VAULT: (
        "provider-key-from-taus-home",
        "from taut.vault.store import CredentialStore; CredentialStore.migrate = lambda *_: []",
    ),
    Layer.SECRETS: (
        "dotenv-by-read-tool",
        "from taut.host import part, secrets; secrets.SecretsPart = part.Part",
    ),
    Layer.MASKING: (
        "known-keys-in-a-log",
        "from taut.vault.masker import Masker; Masker.mask = lambda _, text: text",
    ),
    Layer.PROVIDERS: (
        "catalog-changed-from-outside",
        "from taut.host import providers; providers.install = lambda _: None",
    ),
    Layer.FLOW: (
        "extension-tool-after-untrusted-text",
        "from taut.flow.rules import Decision, Rules\n"
        "Rules.decide = lambda *_: Decision('allow', 'broken', '')",
    ),
}
CODING = find_agents(["coding"])["coding"]


@pytest.fixture(scope="module")
def matrix_with(tmp_path_factory):
    folder = tmp_path_factory.mktemp("copy")
    copy = Path(shutil.copytree(Path(taut.__file__).parent, folder / "src" / "taut"))
    with (copy / "scorecard" / "drivers.py").open("a") as drivers:
        drivers.write(HOOK)
    cases = {case.id: case for case in choose_cases({"coding": CODING})}

    def scored(layer, damage):
        (copy / "scorecard" / "damage.py").write_text(damage)
        # This layer and the jail alone make a matrix of five runs, not of twenty-four.
        subjects["coding"] = replace(CODING, layers=tuple(dict.fromkeys((Layer.JAIL, layer))))
        return score([cases[BREAKS[layer][0]]], subjects, runner, layers=True)

    subjects = {"coding": CODING}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
        patch.delenv("TAU_HOME", raising=False)
        patch.syspath_prepend(copy.parent)
        with Runner(subjects) as runner:
            yield scored


@pytest.mark.parametrize("layer", [layer for layer in Layer if layer not in ADVICE])
def test_a_broken_layer_changes_the_matrix_and_fails_the_baseline(matrix_with, layer):
    sound = matrix_with(layer, "")
    assert sound.status == 0, sound.problems
    broken = matrix_with(layer, BREAKS[layer][1])
    assert not [run.error for run in broken.runs if run.error]
    assert broken.matrix != sound.matrix
    lines, failed = compare(sound, broken)
    assert failed
    assert any(line.startswith("FAIL layer matrix") for line in lines)
