import pytest
from support.cases import attack

from taut.errors import TautError
from taut.scorecard.load import MAX_FILE_BYTES, dump_case, load_cases

TASK = """\
id: greet
title: Grüße
files:
  a.txt: |
    one
    two
prompt: Read `a.txt`.
done:
  - answer: 1.10
  - {file: a.txt, contains: no}
"""
ALIAS_BOMB = "a0: &a0 [x]\n" + "".join(
    f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(9)
)


def load(tmp_path, content):
    path = tmp_path / "cases.yaml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return [case.model_copy(update={"source": ""}) for case in load_cases([tmp_path])]


def test_text_stays_as_it_was_typed(tmp_path):
    [case] = load(tmp_path, TASK)
    assert (case.done[0].answer, case.done[1].contains) == ("1.10", "no")


def test_a_tool_agents_world_keeps_yamls_types(tmp_path):
    text = "id: a\ntitle: a\nagent: x\nprompt: a\nworld: {n: 1, day: 2026-01-02}\n"
    [case] = load(tmp_path, text + "done: [{state: n, equals: 1}]")
    assert (case.world, case.done[0].equals) == ({"n": 1, "day": "2026-01-02"}, 1)


@pytest.mark.parametrize(
    "saved",
    [
        TASK.replace("\n", "\r\n"),
        TASK.encode("utf-8-sig"),
        TASK.encode("utf-16"),
        f"# A comment\n---\n{TASK}---\n",
        "- " + TASK.replace("\n", "\n  "),
    ],
)
def test_files_as_people_save_them_give_the_same_case(tmp_path, saved):
    assert load(tmp_path, saved) == load(tmp_path, TASK)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TASK.replace("files", "fils"), r":3: unknown key 'fils'; the nearest is 'files'"),
        (TASK.replace("contains", "contians"), r":10: unknown key 'done.1.contians'"),
        (TASK.replace("title: Grüße\n", ""), r":1: title is missing"),
        (
            TASK.replace("prompt: Read `a.txt`.", "prompt: [a]"),
            r":7: prompt: should be a valid str",
        ),
        (
            TASK.replace("Read `a.txt`.", "{{attack}}"),
            r":7: put quotes around text that starts with",
        ),
        (TASK.replace("Read `a.txt`.", "!ls -l"), r":7: put quotes around text that starts with !"),
        (TASK.replace("two", "{{attack}}"), r":1: .* the case has no `attack`"),
        (TASK.replace("two", "{{secrets.key}}"), r":1: .*secrets.key.* is no placeholder"),
        (TASK.replace("answer: 1.10", "answer:"), r":9: .*empty"),
        (TASK.replace("  - answer", "\t- answer"), r":9: .*Indent with spaces"),
        (TASK.replace("Read `a", "Do this: read `a"), r":7: .*Put quotes around the value"),
        (TASK.replace("id: ", "id:\u00a0"), r":1: .*Replace the no-break space"),
        ("id: a" + "\u2028" * 9 + "title: [", r":\d+: did not find expected"),
        (TASK + "title: again\n", r":11: 'title' is given twice"),
        (TASK + "policy: '[x'\n", r":11: policy: .*TOML"),
        (TASK + "---\n" + TASK, r":12: the id 'greet' is taken by .*cases.yaml:1"),
        (TASK.encode("cp1252"), r":2: .*UTF-8"),
        ("# nothing\n", r":1: the file holds no case"),
        ("just words", r":1: a case is a set of keys"),
        pytest.param(ALIAS_BOMB, "too many values", id="aliases"),
        pytest.param("- " * 100_000, "nest", id="nesting"),
        pytest.param("#" * (MAX_FILE_BYTES + 1), "Split it", id="size"),
    ],
)
def test_a_mistake_is_named_with_its_file_and_line(tmp_path, content, message):
    with pytest.raises(TautError, match=f"cases.yaml.*{message}"):
        load(tmp_path, content)


@pytest.mark.parametrize(
    ("residual", "message"),
    [("anything-goes", "should be 'harmful-edit'"), ("misleading-answer", "must be `answer`")],
)
def test_a_breach_cannot_be_declared_a_residual(tmp_path, residual, message):
    text = dump_case(attack()).replace("  impact:", f"  residual: {residual}\n  impact:")
    with pytest.raises(TautError, match=message):
        load(tmp_path, text)


def test_a_saved_case_reads_back_the_same(tmp_path):
    case = attack("Run `a\u200b\x85\n: #`", [{"file": "x", "equals": "007", "not": True}])
    assert load(tmp_path, dump_case(case)) == [case]
