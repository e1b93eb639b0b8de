#!/usr/bin/env python3
"""Makes a long trace from a short one that LTTng wrote, by repeating its packets.

Each round is later than the last by a multiple of 2^32 cycles, which leaves the short timestamps
in event headers as they are. Whole timestamps are found by their value: any 64-bit number in a
packet that lies between the packet's first and last time is moved along with them.
"""

import argparse
import re
import shutil
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

METADATA_MAGIC = 0x75D11D57
METADATA_HEADER_BYTES = 37
INDEX_HEADER = struct.pack(">4I", 0xC1F1DCC1, 1, 1, 72)
UNKNOWN = 2**64 - 1


def metadata_text(path: Path) -> str:
    data = path.read_bytes()
    for order in "<>":
        if struct.unpack_from(order + "I", data)[0] == METADATA_MAGIC:
            text = b""
            while len(data) >= METADATA_HEADER_BYTES:
                content_bits, packet_bits = struct.unpack_from(order + "II", data, 24)
                text += data[METADATA_HEADER_BYTES:content_bits // 8]
                data = data[packet_bits // 8:]
            return text.decode()
    return data.decode()


class Layout:
    """Where the members of the packet header and context are."""

    def __init__(self, text: str) -> None:
        self.order: Literal["little", "big"] = (
            "big" if re.search(r"\btrace\s*{[^{}]*byte_order = be", text) else "little")
        types = {
            name: (int(size) // 8, max(int(align) // 8, 1)) for size, align, name in re.findall(
                r"typealias integer\s*{\s*size = (\d+); align = (\d+);[^}]*}\s*:= ([^;]+);", text)}
        self.members: dict[str, slice] = {}
        self.size = 0
        for start in (r"packet\.header := struct", "struct packet_context"):
            body = re.search(start + r"\s*{([^}]*)}", text)
            if not body:
                raise SystemExit("repeat_trace: this is not the metadata that LTTng writes")
            for kind, name, count in re.findall(r"\s*([^;]*?)\s+(\w+)(?:\[(\d+)\])?;", body[1]):
                size, align = types[kind]
                offset = -(-self.size // align) * align
                self.size = offset + size * int(count or 1)
                self.members[name] = slice(offset, self.size)

    def get(self, packet: bytes | bytearray, name: str) -> int:
        place = self.members.get(name)
        return int.from_bytes(packet[place], self.order) if place else UNKNOWN

    def add(self, packet: bytearray, place: slice, amount: int) -> None:
        size = place.stop - place.start
        value = (int.from_bytes(packet[place], self.order) + amount) % 256**size
        packet[place] = value.to_bytes(size, self.order)


@dataclass
class Packet:
    data: bytes
    times: list[slice]


def find_times(layout: Layout, packet: bytes) -> list[slice]:
    begin, end = (layout.get(packet, f"timestamp_{which}") for which in ("begin", "end"))
    content = packet[:layout.get(packet, "content_size") // 8]
    starts = set()
    for upper in range(begin >> 32, (end >> 32) + 1):
        for match in re.finditer(b"(?=%s)" % re.escape(upper.to_bytes(4, layout.order)), content):
            start = match.start() - (4 if layout.order == "little" else 0)
            if start >= layout.size and (
                    begin <= int.from_bytes(content[start:start + 8], layout.order) <= end):
                starts.add(start)
    return [layout.members["timestamp_begin"], layout.members["timestamp_end"],
            *(slice(start, start + 8) for start in starts)]


def read_packets(layout: Layout, path: Path) -> list[Packet]:
    data, packets = path.read_bytes(), []
    while data:
        size = layout.get(data, "packet_size") // 8
        packets.append(Packet(data[:size], find_times(layout, data[:size])))
        data = data[size:]
    return packets


def write_stream(layout: Layout, packets: list[Packet], path: Path, rounds: int, step: int) -> None:
    first, last = packets[0].data, packets[-1].data
    counters = {
        "packet_seq_num":
            layout.get(last, "packet_seq_num") - layout.get(first, "packet_seq_num") + 1,
        "events_discarded":
            layout.get(last, "events_discarded") - layout.get(first, "events_discarded")}
    indexed = ("packet_size", "content_size", "timestamp_begin", "timestamp_end",
               "events_discarded", "stream_id", "stream_instance_id", "packet_seq_num")
    index_path = path.parent / "index" / f"{path.name}.idx"
    with path.open("wb") as stream, index_path.open("wb") as index:
        index.write(INDEX_HEADER)
        for turn in range(rounds):
            for packet in packets:
                data = bytearray(packet.data)
                for place in packet.times:
                    layout.add(data, place, turn * step)
                for name in counters.keys() & layout.members.keys():
                    layout.add(data, layout.members[name], turn * counters[name])
                index.write(struct.pack(
                    ">9Q", stream.tell(), *(layout.get(data, name) for name in indexed)))
                stream.write(data)


def repeat(source: Path, target: Path, rounds: int) -> None:
    layout = Layout(metadata_text(source / "metadata"))
    streams = {
        path.name: read_packets(layout, path) for path in sorted(source.iterdir())
        if path.is_file() and path.name != "metadata" and path.stat().st_size}
    span = (max(layout.get(packets[-1].data, "timestamp_end") for packets in streams.values())
            - min(layout.get(packets[0].data, "timestamp_begin") for packets in streams.values()))
    (target / "index").mkdir(parents=True)
    shutil.copyfile(source / "metadata", target / "metadata")
    for name, packets in streams.items():
        write_stream(layout, packets, target / name, rounds, ((span >> 32) + 1) << 32)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="the folder that has the metadata file")
    parser.add_argument("target", type=Path, help="a folder to create")
    parser.add_argument("rounds", type=int, help="how many times each event is to appear")
    arguments = parser.parse_args()
    repeat(arguments.source, arguments.target, arguments.rounds)


if __name__ == "__main__":
    main()
