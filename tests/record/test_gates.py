"""The page of gates, which spares an event that is off all but one load."""

import pytest

from support.recording import SHARED, compile_program, payloads, record
from support.tools import SANITIZE, babeltrace, need, run

EVENTS = """#include <spur/trace.h>
#include <stdio.h>
SPUR_EVENT(app, wanted, (u8, n));
SPUR_EVENT(app, other, (u8, n));
"""
MAIN = """int main(void) {
    SPUR_EMIT(app, wanted, 1);
    SPUR_EMIT(app, other, 2);
    printf("%d%d", spur__emit_app__wanted__is_open(), spur__emit_app__other__is_open());
}
"""
FAILING_MREMAP = """#include <sys/mman.h>
void *mremap(void *from, size_t old_size, size_t size, int flags, void *to) {
    munmap(to, size);
    return MAP_FAILED;
}
"""


@pytest.mark.parametrize("extra, gates", [("", "10"), (FAILING_MREMAP, "11")],
                         ids=["mapped", "not mapped"])
def test_a_gate_is_open_if_its_event_may_be_on(tmp_path, extra, gates):
    (tmp_path / "app.c").write_text(EVENTS + extra + MAIN)
    compile_program("gcc", tmp_path / "app.c", tmp_path / "app", "-w", *SHARED)
    assert record(tmp_path / "t", tmp_path / "app", options=["-e", "app:wanted"]).stdout == gates
    assert payloads(babeltrace(tmp_path / "t").stdout) == ["app:wanted: { n = 1 }"]


def test_gates_are_closed_with_no_recorder(tmp_path):
    (tmp_path / "app.c").write_text(EVENTS + MAIN)
    compile_program("gcc", tmp_path / "app.c", tmp_path / "app", *SHARED)
    assert run(tmp_path / "app", env={"SPUR_RUNDIR": tmp_path}).stdout == "00"


@pytest.mark.parametrize("c, cpp, flag", [("gcc", "g++", "-O0"), ("gcc", "g++", "-flto"),
                                          ("clang", "clang++", "-O2")])
@pytest.mark.parametrize("order", [1, -1])
def test_c_and_cplusplus_files_share_one_page(tmp_path, c, cpp, flag, order):
    if SANITIZE and c == "clang":
        pytest.skip("clang cannot link gcc's sanitizers")
    (tmp_path / "a.c").write_text(EVENTS + "void a(void) { SPUR_EMIT(app, wanted, 1); }")
    (tmp_path / "b.c").write_text(
        EVENTS + 'extern "C" void a(void); int main() { a(); SPUR_EMIT(app, other, 2); }')
    objects = [tmp_path / "a.o", tmp_path / "b.o"]
    compile_program(c, tmp_path / "a.c", objects[0], "-c", flag)
    compile_program(f"{cpp} -x c++ -std=c++17", tmp_path / "b.c", objects[1], "-c", flag)
    run(need(cpp), flag, *objects[::order], "-o", tmp_path / "app", *SHARED,
        *[f"-fsanitize={SANITIZE}"] * bool(SANITIZE))
    record(tmp_path / "t", tmp_path / "app")
    assert payloads(babeltrace(tmp_path / "t").stdout) == [
        "app:wanted: { n = 1 }", "app:other: { n = 2 }"]
