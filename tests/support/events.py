"""CTF traces from lists of events, whose classes follow from their values."""

import struct
from collections import namedtuple

Event = namedtuple("Event", "time name context fields cpu")
Loss = namedtuple("Loss", "time count cpu", defaults=[0])
Raw = namedtuple("Raw", "declaration data")  # TSDL with {} for the field's name, and its bytes

METADATA = """/* CTF 1.8 */
typealias integer {{ size = 8; }} := u8;
typealias integer {{ size = 32; }} := u32;
typealias integer {{ size = 64; }} := u64;
typealias integer {{ size = 64; signed = true; }} := i64;
typealias floating_point {{ exp_dig = 11; mant_dig = 53; align = 8; }} := f64;
trace {{ major = 1; minor = 8; byte_order = le; }};
env {{ {env} }};
clock {{ name = c; absolute = true; offset_s = {offset_s}; }};
typealias integer {{ size = 64; map = clock.c.value; }} := time;
stream {{
    packet.context := struct {{
        time timestamp_begin; time timestamp_end; u64 content_size; u64 packet_size;
        u64 events_discarded; u32 cpu_id;
    }};
    event.header := struct {{ u32 id; time timestamp; }};
}};
"""
PACKET_CONTEXT = struct.Struct("<5QI")


def thread(tid, pid=1, procname="app", cpu=0):
    """A function that makes the events of that thread."""
    context = {"vpid": pid, "vtid": tid, "procname": procname}
    return lambda time, event, /, **fields: Event(time, event, context, fields, cpu)


def on_cpu(cpu):
    """Likewise, for events that do not say whose they are."""
    return lambda time, event, /, **fields: Event(time, event, {}, fields, cpu)


def switch(time, cpu, outgoing, incoming, state=0):
    def name(tid):
        return f"task{tid}" if tid else f"swapper/{cpu}"
    return on_cpu(cpu)(time, "sched_switch", prev_comm=name(outgoing), prev_tid=outgoing,
                       prev_prio=20, prev_state=state, next_comm=name(incoming),
                       next_tid=incoming, next_prio=19)


def raw(value):
    if isinstance(value, Raw):
        return value
    if isinstance(value, float):
        return Raw("f64 {}", struct.pack("<d", value))
    if isinstance(value, int):
        return Raw("i64 {}", struct.pack("<q", value))
    return Raw("string {}", (value.encode() if isinstance(value, str) else value) + b"\0")


def structure(fields):
    members = (raw(value).declaration.replace("{}", f"_{name}") for name, value in fields.items())
    return "struct { " + "".join(f"{member}; " for member in members) + "}"


def stream_bytes(items, ids):
    packets, discarded = [(0, [])], 0
    for item in items:
        if isinstance(item, Loss):
            discarded += item.count
            packets += [(discarded, [item]), (discarded, [])]
        else:
            packets[-1][1].append(item)
    data = []
    for discarded, members in filter(lambda packet: packet[1], packets):
        content = b"".join(
            struct.pack("<IQ", ids[class_of(event)], event.time)
            + b"".join(raw(value).data for part in event[2:4] for value in part.values())
            for event in members if isinstance(event, Event))
        bits, times = 8 * (PACKET_CONTEXT.size + len(content)), [item.time for item in members]
        data += [PACKET_CONTEXT.pack(min(times), max(times), bits, bits, discarded, members[0].cpu),
                 content]
    return b"".join(data)


def class_of(event):
    return event.name, structure(event.context), structure(event.fields)


def write(folder, items, unused=(), states=(), offset_s=0, **env):
    """`unused` are events whose classes are only declared, and `states` names of state events."""
    events = [item for item in [*items, *unused] if isinstance(item, Event)]
    ids = {key: i for i, key in enumerate(dict.fromkeys(map(class_of, events)))}
    text = METADATA.format(offset_s=offset_s,
                           env=" ".join(f'{name} = "{value}";' for name, value in env.items()))
    for (name, context, fields), i in ids.items():
        uri = 'model.emf.uri = "urn:spur:state";' if name in states else ""
        text += (f'event {{ name = "{name}"; id = {i}; {uri} context := {context}; '
                 f"fields := {fields}; }};\n")
    folder.mkdir(parents=True)
    (folder / "metadata").write_text(text)
    for cpu in {item.cpu for item in items}:
        (folder / f"cpu{cpu}").write_bytes(
            stream_bytes([item for item in items if item.cpu == cpu], ids))
    return folder
