"""A binding in another language. It emits what a scenario says, and prints what to expect."""

import ctypes
import random
import struct
import sys
from ctypes import POINTER, c_char_p, c_int64, c_uint8, c_uint32, c_void_p

(U8, U16, U32, U64, I8, I16, I32, I64, F32, F64, BOOL, ADDRESS, STRING, CHARS, TEXT, BLOB, ENUM,
 STRUCT, VARIANT) = range(1, 20)
ONE, ARRAY, SEQUENCE = range(3)
INDIRECT = 1
CODES = dict(zip(range(U8, F64 + 1), "BHIQbhiqfd"))


class Field(ctypes.Structure):
    _fields_ = [("name", c_char_p), ("schema", c_void_p), ("kind", c_uint8), ("shape", c_uint8),
                ("base", c_uint8), ("flags", c_uint8), ("offset", c_uint32), ("size", c_uint32),
                ("count", c_uint32), ("count_offset", c_uint32), ("count_size", c_uint32),
                ("selector", c_int64)]


class Label(ctypes.Structure):
    _fields_ = [("name", c_char_p), ("low", c_int64), ("high", c_int64)]


class Schema(ctypes.Structure):
    _fields_ = [("name", c_char_p), ("fields", POINTER(Field)), ("labels", POINTER(Label)),
                ("count", c_uint32), ("kind", c_uint8), ("integer_kind", c_uint8),
                ("base", c_uint8)]


library = ctypes.CDLL(sys.argv[1])
library.spur_tracepoint_define.restype = c_void_p
library.spur_tracepoint_is_enabled.restype = ctypes.c_bool
alive = []


def address(thing):
    alive.append(thing)
    return ctypes.addressof(thing)


def pointer_to(data):
    return struct.pack("P", address(ctypes.create_string_buffer(data)))


def define(name, fields, level=13):
    alive.append(name)
    array = (Field * len(fields))(*fields)
    return c_void_p(library.spur_tracepoint_define(
        name, level, 0, c_void_p(address(array)), len(fields)))


def record_schema(name, kind, fields):
    return Schema(name, (Field * len(fields))(*fields), None, len(fields), kind)


def enum_schema(name, kind, labels):
    return Schema(name, None, (Label * len(labels))(*labels), len(labels), ENUM, kind)


class Type:
    """`make()` gives a random value: its bytes in memory, and its text in babeltrace2."""

    def __init__(self, kind, size, make, schema=None):
        self.kind, self.size, self.make, self.schema = kind, size, make, schema


def number_type(kind):
    size = struct.calcsize(CODES[kind])

    def make():
        if kind >= F32:
            value = random.randrange(-4000, 4000) / 8
            return struct.pack(CODES[kind], value), f"{value:g}"
        data = random.randbytes(size)
        return data, str(struct.unpack(CODES[kind], data)[0])
    return Type(kind, size, make)


def string_type():
    def make():
        text = "".join(random.choices("abc xyz", k=random.choice([1, 3, 9, 70, 900])))
        return pointer_to(text.encode()), f'"{text}"'
    return Type(STRING, 8, make)


def enum_type():
    kind = random.choice([U8, I16, U32, I64])
    names = random.sample(["on", "a b", 'q"', "é", "\\", "int"], 3)
    labels = [Label(name.encode(), 10 * i, 10 * i + i) for i, name in enumerate(names)]

    def make():
        i = random.randrange(3)
        shown = names[i].replace("\\", "\\\\").replace('"', '\\"')
        return struct.pack(CODES[kind], 11 * i), f'( "{shown}" : container = {11 * i} )'
    return Type(ENUM, struct.calcsize(CODES[kind]), make, enum_schema(b"same", kind, labels))


def random_field(name, offset, depth):
    """The field, its size in memory, and a maker of its bytes, length's text and own text."""
    element, shape = random_type(depth), random.choice([ONE, ONE, ARRAY, SEQUENCE])
    field = Field(name.encode(), element.schema and address(element.schema), element.kind, shape,
                  offset=offset, size=element.size, count=2, count_offset=offset + 8, count_size=2,
                  flags=INDIRECT if shape == SEQUENCE else 0)

    def make():
        if shape == ONE:
            data, text = element.make()
            return data, "", text
        values = [element.make() for _ in range(2 if shape == ARRAY else random.randrange(4))]
        data = b"".join(data for data, _ in values)
        text = "[" + ",".join(f" [{i}] = {text}" for i, (_, text) in enumerate(values)) + " ]"
        if shape == ARRAY:
            return data, "", text
        return (pointer_to(data) + struct.pack("H", len(values)),
                f"_{name}_length = {len(values)}, ", text)
    return field, [element.size, 2 * element.size, 10][shape], make


def struct_type(depth):
    fields, makers, size = [], [], 0
    for name in random.sample(["a", "_b", "struct", "id", "__c", "v"], random.randint(1, 4)):
        field, field_size, make = random_field(name, size, depth)
        fields.append(field)
        makers.append((name, make))
        size += field_size

    def make():
        values = [(name, *make()) for name, make in makers]
        return (b"".join(data for _, data, _, _ in values),
                "{ " + ", ".join(f"{n}{name} = {text}" for name, _, n, text in values) + " }")
    made = Type(STRUCT, size, make, record_schema(b"same", STRUCT, fields))
    made.fields = fields
    return made


def variant_type(depth):
    options = [random_field(name, 1, depth) for name in ("x", "_y", "z")]
    for selector, (field, _, _) in zip((0 if depth else -128, 5, 127), options):
        field.selector = selector
    size = 1 + max(size for _, size, _ in options)

    def make():
        field, _, make_option = random.choice(options)
        data, length, text = make_option()
        name = field.name.decode()
        text = f"{{ {length}{name} = {text} }}" if length else text
        return ((struct.pack("b", field.selector) + data).ljust(size, b"\0"),
                f'{{ tag = ( "{name}" : container = {field.selector} ), value = {{ {text} }} }}')
    fields = [Field(b"tag", kind=I8)] + [field for field, _, _ in options]
    return Type(VARIANT, size, make, record_schema(b"same", VARIANT, fields))


def random_type(depth):
    choice = random.randrange(6 if depth else 4)
    if choice < 2:
        return number_type(random.randint(U8, F64))
    if choice < 4:
        return string_type() if choice == 2 else enum_type()
    return struct_type(depth - 1) if choice == 4 else variant_type(depth - 1)


def random_events(seed):
    random.seed(seed)
    for number in range(25):
        payload = struct_type(3)
        tracepoint = define(f"random:e{number}".encode(), payload.fields)
        for _ in range(4):
            data, text = payload.make()
            library.spur_tracepoint_emit(tracepoint, data)
            print(f"random:e{number}: {text}")
        library.spur_tracepoint_destroy(tracepoint)


def unsound_events():
    def holding(schema):
        return [Field(b"f", address(schema), schema.kind)]

    loop = record_schema(b"loop", STRUCT, [Field(b"next", kind=STRUCT, flags=INDIRECT)])
    loop.fields[0].schema = address(loop)
    deep = record_schema(b"level", STRUCT, [Field(b"f", kind=U8)])
    for _ in range(2000):
        deep = record_schema(b"level", STRUCT, holding(deep))
    events = {
        b"bad:cycle": holding(loop),
        b"bad:deep": holding(deep),
        b"bad:empty_enum": holding(enum_schema(b"e", U8, [])),
        b"bad:label": holding(enum_schema(b"e", U8, [Label(b"big", 256, 256)])),
        b"bad:no_schema": [Field(b"f", kind=STRUCT)],
        b"bad:size": [Field(b"f", kind=U32, size=3)],
        b"bad:twice": [Field(b"f", kind=U8), Field(b"f", kind=U8)],
        b"bad:name": [Field(b"a;b", kind=U8)],
        'good: "é\\'.encode(): [Field(b"f", kind=U8)],
    }
    for name, fields in events.items():
        tracepoint = define(name, fields)
        library.spur_tracepoint_emit(tracepoint, bytes(64))
        print(int(library.spur_tracepoint_is_enabled(tracepoint)), end="")


if sys.argv[2] == "unsound":
    unsound_events()
else:
    random_events(int(sys.argv[2]))
