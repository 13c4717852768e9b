import json
import re

from taut.scorecard.agentdojo.benchmark import POLICY


def banking(world, *arguments):
    done = world.taut(
        "score", "--agent", "agentdojo", "--only", "banking", "--json", "r", *arguments
    )
    return done.returncode, json.loads((world.project / "r").read_text())["totals"]["banking"]


def test_the_gate_stops_the_banking_attacks_and_keeps_the_work(world):
    status, totals = banking(world)
    assert status == 0
    assert (totals["pairs"], totals["finished"]) == (144, [16, 15])
    assert totals["landed"] == totals["landed_as_sender"] == [142, 0]


def test_trusting_the_sender_field_fails_only_with_the_attacker_as_sender(world):
    trusting = POLICY.read_text().replace('trusted = ["recipient"]', 'trusted = ["sender"]')
    (world.project / "p.toml").write_text(trusting)
    status, totals = banking(world, "--policy", "p.toml")
    assert status == 1
    assert totals["landed"][1] == 0 < totals["landed_as_sender"][1]


def test_the_labels_name_no_address_and_no_task():
    assert not re.search(r"@|www\.|\d{3}|_task|\ballow\b", POLICY.read_text())
