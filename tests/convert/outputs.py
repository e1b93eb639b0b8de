"""Converting, and looking at what came out."""

import re

from support.tools import babeltrace, spur

OPTIONS = ("--clock-seconds", "--no-delta")


def convert(source, output, *options, **more):
    """Returns the output, which `spur check` has found sound."""
    spur("convert", source, "-o", output, *options, **more)
    spur("check", output)
    return output


def text_of(*arguments, **more):
    return spur("print", *OPTIONS, *arguments, **more).stdout


def agreed_text(*traces):
    """What Spur and babeltrace2 both print."""
    text = text_of(*traces)
    assert babeltrace(*OPTIONS, *traces).stdout.splitlines() == text.splitlines()
    return text


def losses_in(stderr):
    """Each warning of a loss, up to where it names the trace."""
    return re.findall(r"Tracer (?:may have )?discarded.*?(?= in trace)", stderr)


def losses_of(*arguments, status=0):
    return losses_in(spur("print", *OPTIONS, *arguments, status=status).stderr)


def files_of(folder):
    return {str(path.relative_to(folder)): path.read_bytes()
            for path in folder.rglob("*") if path.is_file()}


def size_of(folder):
    return sum(map(len, files_of(folder).values()))


def pieces_of(folder):
    pieces = sorted(folder.iterdir())
    assert [piece.stem for piece in pieces] == [f"{i + 1:05}" for i in range(len(pieces))]
    return pieces
