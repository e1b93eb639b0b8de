"""Traces in LTTng's manner, put together packet by packet so that tests can then spoil them."""

import struct
import uuid as uuids

from support.tools import spur

UUID = "2a6422d0-6cee-11e0-8c08-cb07d7b3a564"
ORIGIN_SECONDS = 1_700_000_000  # 2023-11-14 22:13:20 UTC
HEADER_BYTES = 80
TICK_BYTES = 10

METADATA = """/* CTF 1.8 */
typealias integer {{ size = 8; }} := u8;
typealias integer {{ size = 16; }} := u16;
typealias integer {{ size = 32; }} := u32;
typealias integer {{ size = 64; }} := u64;
typealias integer {{ size = 32; signed = true; }} := i32;
trace {{
    major = 1; minor = 8; byte_order = le; uuid = "{uuid}";
    packet.header := struct {{ u32 magic; u8 uuid[16]; u32 stream_id; u64 stream_instance_id; }};
}};
env {{ {env} }};
clock {{ name = c; {clock} }};
typealias integer {{ size = 32; map = clock.c.value; }} := time32;
typealias integer {{ size = 64; map = clock.c.value; }} := time64;
stream {{
    id = 0;
    packet.context := struct {{
        time64 timestamp_begin; time64 timestamp_end; u64 content_size; u64 packet_size;
        u64 packet_seq_num; u32 events_discarded; u32 cpu_id;
    }};
    event.header := struct {{
        enum : u16 {{ compact = 0 ... 65534, extended = 65535 }} id;
        variant <id> {{
            struct {{ time32 timestamp; }} compact;
            struct {{ u32 id; time64 timestamp; }} extended;
        }} v;
    }};
}};
event {{ name = "app:tick"; id = 0; stream_id = 0; loglevel = 6; model.emf.uri = "urn:tick";
    fields := struct {{ u32 n; }}; }};
event {{ name = "app:say"; id = 1; stream_id = 0; context := struct {{ i32 depth; }};
    fields := struct {{ string text; u8 size; u16 list[size];
        enum : u8 {{ off, on }} state; struct {{ u8 x; u8 y; }} at; }}; }};
"""


def metadata(uuid=UUID, env='hostname = "box";',
             clock=f"freq = 1000000000; offset_s = {ORIGIN_SECONDS}; absolute = true;"):
    return METADATA.format(uuid=uuid, env=env, clock=clock)


def header(event_id, time, whole=False):
    if whole:
        return struct.pack("<HIQ", 65535, event_id, time)
    return struct.pack("<HI", event_id, time % 2**32)


def tick(time, n=None, whole=False):
    """An event whose value is its time, unless it is given another."""
    return header(0, time, whole) + struct.pack("<I", time % 2**32 if n is None else n)


def say(time, text, numbers=(), state=1):
    return (header(1, time) + struct.pack("<i", -1) + text.encode() + b"\0"
            + struct.pack(f"<B{len(numbers)}H3B", len(numbers), *numbers, state, 3, 4))


def packet(events, begin, end, number=0, stream=0, discarded=0, padding=0, uuid=UUID):
    content = b"".join(events)
    size = HEADER_BYTES + len(content)
    return (struct.pack("<I16sIQQQQQQII", 0xC1FC1FC1, uuids.UUID(uuid).bytes, 0, stream, begin, end,
                        8 * size, 8 * (size + padding), number, discarded, stream)
            + content + bytes(padding))


def ticking(count, stream=0, first=0, **options):
    """Packet i spans the times 100i to 100i + 99 and ticks at 10, 20 and 30 (+ stream) into it."""
    return [packet([tick(100 * i + k + stream) for k in (10, 20, 30)], 100 * i, 100 * i + 99, i,
                   stream, **options) for i in range(first, first + count)]


def times(*packet_numbers, stream=0):
    """The values in those packets of ticking()."""
    return [100 * i + k + stream for i in packet_numbers for k in (10, 20, 30)]


def index(packets, minor=1):
    entries, offset = [struct.pack(">4I", 0xC1F1DCC1, 1, minor, 72 if minor else 56)], 0
    for data in packets:
        stream, begin, end, content, size, number, discarded = struct.unpack_from("<6QI", data, 24)
        entry = struct.pack(">9Q", offset, size, content, begin, end, discarded, 0, stream, number)
        entries.append(entry if minor else entry[:56])
        offset += len(data)
    return b"".join(entries)


def write(folder, streams, indexes=None, **options):
    """`streams` gives each file's packets or bytes, and `indexes` the bytes of its index."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "metadata").write_text(metadata(**options))
    for name, data in streams.items():
        (folder / name).write_bytes(data if isinstance(data, bytes) else b"".join(data))
    for name, data in (indexes or {}).items():
        (folder / "index").mkdir(exist_ok=True)
        (folder / "index" / f"{name}.idx").write_bytes(data)
    return folder


def patched(data, offset, form, value):
    data = bytearray(data)
    struct.pack_into(form, data, offset, value)
    return bytes(data)


def ticks_in(text):
    return [int(line.split("n = ")[1].rstrip(" }")) for line in text.splitlines()]


def read_ticks(folder, *options, status=0, **more):
    """The ticks that `spur print` delivers, and its complaints without the folder's path."""
    result = spur("print", *options, folder, status=status, **more)
    return ticks_in(result.stdout), result.stderr.replace(f"{folder}/", "").splitlines()
