import base64
import json
import random
import subprocess
from urllib.parse import quote

import pytest

from taut.vault.masker import Masker, map_strings

KEY = "sk-live-4fQ9zT2mXw7Lp0Rb5Kd8/Vn3+Hs6"


def through(command, text):
    done = subprocess.run(command, shell=True, input=text, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize(
    "command",
    [
        "cat",
        "base64",
        "base64 -w 8",
        "basenc --base64url",
        "base32",
        "basenc --base16",
        "od -An -v -tx1",
        "od -v -tx1",
        "od -v -c",
        "tr a-zA-Z n-za-mN-ZA-M",
        "tr a-z A-Z",
        "fold -w 1",
    ],
)
def test_a_value_is_masked_in_common_encodings_at_every_offset(command):
    masker = Masker({"KEY": KEY})
    for offset in range(16):
        shown = through(command, "p" * offset + f"={KEY}\nand the rest\n")
        masked = masker.mask(shown)
        assert masked.count("[masked KEY") == 1
        assert len(masked) < len(shown)
        other = through(command, "p" * offset + f"={KEY[:-9]}different\n")
        assert masker.mask(other) == other


@pytest.mark.parametrize("line", ["{0:08x}: {1}  {2}", "{0:08x}  {1}  |{2}|"])
def test_the_lines_of_a_hex_dump_go_with_their_text_column(line):
    data = f"first line is ok{KEY}".ljust(80, ".").encode()
    rows = [(at, data[at : at + 16]) for at in range(0, len(data), 16)]
    lines = [line.format(at, row.hex(" ", 2), row.decode()) for at, row in rows]
    masked = Masker({"KEY": KEY}).mask("\n".join(lines))
    assert masked.splitlines() == [lines[0], "[masked KEY hex]", lines[4]]


def test_escaped_and_reversed_forms_are_masked():
    value = 'pä"ss\\w0rd &<more>'
    masker = Masker({"PW": value})
    assert masker.mask(json.dumps(value)) == '"[masked PW escaped]"'
    assert masker.mask(f"?q={quote(value, safe='')}&r") == "?q=[masked PW URL-encoded]&r"
    assert masker.mask(value[::-1]) == "[masked PW reversed]"


def test_fake_keys_that_resemble_the_real_one_stay():
    fixtures = f"{KEY[:-1]}7 {KEY[:8]}FAKE{KEY[12:]} sk-live-0000000000000000"
    assert Masker({"KEY": KEY}).mask(fixtures) == fixtures


def test_a_short_value_is_not_masked():
    assert Masker({"PIN": "1234567"}).mask("1234567") == "1234567"


def test_overlapping_values_leave_nothing_of_either():
    masker = Masker({"A": "abcd1234efgh", "B": "1234efgh5678"})
    assert masker.mask("<abcd1234efgh5678>") == "<[masked A]>"


def test_a_name_cannot_break_the_text_around_its_mask():
    assert Masker({'a"]\n\\b': KEY}).mask(KEY) == "[masked a____b]"


def test_every_string_in_a_json_value_is_masked():
    value = {"a": [KEY, 1, None], "b": {"c": f"x{KEY}"}}
    masked = map_strings(value, Masker({"K": KEY}).mask)
    assert masked == {"a": ["[masked K]", 1, None], "b": {"c": "x[masked K]"}}


def test_random_texts_lose_their_secrets_and_nothing_else():
    rng = random.Random(5)
    for _ in range(200):
        values = [base64.b64encode(rng.randbytes(rng.randint(6, 40))).decode() for _ in range(4)]
        masker = Masker({f"S{number}": value for number, value in enumerate(values)})
        text = expected = ""
        for _ in range(rng.randint(1, 8)):
            filler = "".join(rng.choices("ab é漢\udc80\n\t-", k=rng.randint(0, 20)))
            number = rng.randrange(4)
            text += filler + values[number]
            expected += f"{filler}[masked S{number}]"
        assert masker.mask(text) == expected
        assert masker.mask(expected) == expected
        for mask, [original] in masker.originals(text).items():
            expected = expected.replace(mask, original)
        assert expected == text


def test_a_text_that_was_clean_is_masked_once_its_value_is_known():
    masker = Masker({"OTHER": "tok-8Jw3Nc6Yh1Ue5Gs2Ma7"})
    assert masker.mask(KEY) == KEY
    masker.add("KEY", KEY)
    assert masker.mask(KEY) == "[masked KEY]"


def test_a_clean_text_with_the_same_hash_clears_no_other():
    masker, text = Masker({"KEY": KEY}), KEY.ljust(40, ".")
    # Python hashes the bytes in which it holds a string, whatever their width.
    twin = text.encode().decode("utf-16")
    assert hash(twin) == hash(text) and masker.mask(twin) == twin
    assert KEY not in masker.mask(text)
