"""The cases in decoding.cases, and random layouts against an encoder written here."""

import random
import struct
from pathlib import Path

import pytest

from support.cases import read_cases, write_trace
from support.tools import babeltrace, spur

CASES = read_cases(Path(__file__).with_name("decoding.cases"))
OPTIONS = ["--clock-cycles", "--no-delta"]


def lines(text):
    return [line.rstrip() for line in text.splitlines()]


@pytest.mark.parametrize("title", CASES)
def test_case(title, tmp_path):
    case = CASES[title]
    result = spur("print", *OPTIONS, write_trace(tmp_path, case), status=3 * ("damage" in case))
    assert lines(result.stdout) == lines(case.get("output", ""))
    assert result.stderr == (
        f"spur: {tmp_path}/stream: {case['damage']}; skipped the rest of the packet\n"
        if "damage" in case else "")


@pytest.mark.parametrize("title", [title for title, case in CASES.items()
                                   if not case.keys() & {"damage", "babeltrace", "members"}])
def test_babeltrace_agrees(title, tmp_path):
    assert lines(babeltrace(*OPTIONS, write_trace(tmp_path, CASES[title])).stdout) == lines(
        CASES[title]["output"])


class Bits:
    def __init__(self, order):
        self.order, self.digits, self.size = order, [], 0

    def add(self, value, size):
        digits = format(value % 2**size, f"0{size}b") if size else ""
        self.digits.append(digits if self.order == "be" else digits[::-1])
        self.size += size

    def align(self, alignment):
        self.add(-1, -self.size % alignment)

    def bytes(self):
        self.align(8)
        digits, step = "".join(self.digits), 1 if self.order == "be" else -1
        return bytes(int(digits[i:i + 8][::step], 2) for i in range(0, len(digits), 8))


# A type is its TSDL with "@" for the name, its alignment, and a function that encodes a random
# value and returns its text.

def integer(dice):
    size = dice.choice([1, 3, 8, 8, 13, 16, 32, 32, 58, 63, 64, 64])
    alignment, signed = dice.choice([1, 1, 4, 8, 8, 8, 32, 64]), dice.randrange(2)

    def encode(bits):
        value = dice.getrandbits(size) >> dice.choice([0, 0, size // 2])
        bits.add(value, size)
        return str(value - 2**size if signed and value >> (size - 1) else value)
    text = f"integer {{ size = {size}; align = {alignment}; signed = {signed}; }} @"
    return text, alignment, encode


def real(dice):
    form, digits = dice.choice([("f", "exp_dig = 8; mant_dig = 24"),
                                ("d", "exp_dig = 11; mant_dig = 53")])

    def encode(bits):
        data = struct.pack(">" + form, dice.uniform(-1, 1) * 10.0**dice.randrange(-9, 9))
        bits.add(int.from_bytes(data, "big"), 8 * len(data))
        return "%g" % struct.unpack(">" + form, data)
    return f"floating_point {{ {digits}; align = 8; }} @", 8, encode


def string(dice):
    def encode(bits):
        text = "".join(dice.choices("abc xyz", k=dice.choice([1, 15, 16, 17, 40])))
        for byte in text.encode() + b"\0":
            bits.add(byte, 8)
        return f'"{text}"'
    return "string @", 8, encode


def put(bits, field):
    bits.align(field[1])
    return field[2](bits)


def listed(bits, element, count):
    bits.align(element[1])
    return "[" + ",".join(f" [{i}] = {put(bits, element)}" for i in range(count)) + " ]"


def array(dice, depth):
    element, count = any_type(dice, depth), dice.randrange(1, 4)
    return (element[0].replace("@", f"@[{count}]"), element[1],
            lambda bits: listed(bits, element, count))


def sequence(dice, depth):
    element = any_type(dice, depth)

    def encode(bits):
        count = dice.randrange(4)
        bits.add(count, 8)
        return f"{{ n = {count}, list = {listed(bits, element, count)} }}"
    return f"struct {{ u8 n; {element[0].replace('@', 'list[n]')}; }} @", max(8, element[1]), encode


def variant(dice, depth):
    options = [any_type(dice, depth) for _ in range(3)]

    def encode(bits):
        tag = dice.randrange(3)
        bits.add(tag, 8)
        return f'{{ t = ( "o{tag}" : container = {tag} ), v = {{ {put(bits, options[tag])} }} }}'
    body = "".join(option[0].replace("@", f"o{i}") + "; " for i, option in enumerate(options))
    return f"struct {{ enum : u8 {{ o0, o1, o2 }} t; variant <t> {{ {body}}} v; }} @", 8, encode


def structure(dice, depth):
    members = [any_type(dice, depth) for _ in range(dice.randrange(1, 5))]
    body = "".join(member[0].replace("@", f"m{i}") + "; " for i, member in enumerate(members))

    def encode(bits):
        return "{" + ",".join(f" m{i} = {put(bits, one)}" for i, one in enumerate(members)) + " }"
    return f"struct {{ {body}}} @", max(member[1] for member in members), encode


def any_type(dice, depth):
    if depth and dice.random() < 0.5:
        return dice.choice([array, sequence, variant, structure])(dice, depth - 1)
    return dice.choice([integer, integer, integer, real, string])(dice)


@pytest.mark.parametrize("seed", range(12))
def test_random_layouts(seed, tmp_path):
    dice = random.Random(seed)
    bits = Bits(dice.choice(["le", "le", "be"]))
    context = structure(dice, 0)
    payloads = [structure(dice, dice.randrange(4)) for _ in range(30)]
    bits.add(0, 64)
    expected = []
    while bits.size < 8 * 80_000:  # more than the reader holds at a time
        number = dice.randrange(len(payloads))
        bits.align(8)
        bits.add(number, 8)
        expected.append(f"e{number}: {put(bits, context)}, {put(bits, payloads[number])}")
    content_bits, data = bits.size, bits.bytes()

    write_trace(tmp_path, {"tsdl": "\n".join([
        f"trace {{ major = 1; minor = 8; byte_order = {bits.order}; }};",
        "stream { packet.context := struct { u32 content_size; u32 packet_size; };",
        f"  event.header := struct {{ u8 id; }}; event.context := {context[0][:-1]}; }};",
        *(f"event {{ name = e{i}; id = {i}; fields := {payload[0][:-1]}; }};"
          for i, payload in enumerate(payloads))])})
    sizes = struct.pack(">II" if bits.order == "be" else "<II", content_bits, 8 * len(data))
    (tmp_path / "stream").write_bytes(sizes + data[8:])
    assert spur("print", tmp_path).stdout.splitlines() == expected
