"""Folders, files, owners and limits, and what becomes of unsound pieces."""

import os
import re
import resource
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from archive.archives import DRIVE, TRACE, drive, files_in, lines_of, names, read, span, tally
from support.recording import whole
from support.tools import babeltrace21, need, run, spur

START = "create output=out; channel; hold;"
NOBODY = 65534


def test_users_and_processes_get_folders_as_in_lttng(tmp_path):
    result = drive(tmp_path, START + """
        ticks; hold uid=7; ticks source=1; hold; ticks
        hold pid=42 name=../my/app; ticks source=2; drop
        hold pid=42 name=../my/app; ticks source=3; folders; close""")
    out = tmp_path / "out"
    assert [name for name in files_in(out) if "/pid/" not in name] == [
        f"ust/uid/{uid}/64-bit/{name}" for uid in (0, 7)
        for name in ("channel0_0", "index/channel0_0.idx", "metadata")]
    processes = sorted((out / "ust/pid").iterdir())
    assert len(processes) == 2 and len(result.answers("folder")) == 3
    assert all(re.fullmatch(r"_\._my_app-42-\d{8}-\d{6}(-2)?", path.name) for path in processes)
    assert len(read(out)[0]) == 500

    metadata = (processes[0] / "metadata").read_text()
    for entry in ('domain = "ust"', 'tracer_buffering_scheme = "pid"', "tracer_buffering_id = 42",
                  "vpid = 42", 'procname = "../my/app"', 'trace_name = "made-up"', "vpid_datetime"):
        assert entry in metadata
    assert "tracer_buffering_id = 7" in (out / "ust/uid/7/64-bit/metadata").read_text()
    assert not any(path.stat().st_mode & 0o077 for path in [out, *out.rglob("*")])


@pytest.mark.parametrize("ctf", [1, 2])
def test_a_channel_with_contexts_added_later(tmp_path, ctf):
    result = drive(tmp_path, f"""
        create output=out ctf={ctf}; channel; hold; ticks events=1; flush
        channel channel=1 name=late contexts=1; ticks channel=1 events=1; state channel=1 name=x
        channel channel=1 name=again; channel channel=2 name=a/b; close""", errors=2)
    assert "has events already" in result.errors[0] and "no '/'" in result.errors[1]
    out = tmp_path / "out"
    lines = read(out)[0] if ctf == 1 else spur("print", out).stdout.splitlines()
    assert ["ip = 0x4141414141414141" in line for line in lines] == [False, True, True]
    assert 'procname = "AAAAAAAAAAAAAAAA"' in lines[1] and "vsgid = 1094795585" in lines[2]
    assert {"late_0", "late-state_0"} < set(files_in(out / TRACE))
    if ctf == 2:
        assert babeltrace21(out).stdout.splitlines() == lines


def test_channel_names_that_lead_to_one_file_name(tmp_path):
    drive(tmp_path, START + """channel channel=1 name=channel0-state; state name=x
        ticks channel=1; close""")
    assert len(read(tmp_path / "out")[0]) == 101


def test_an_output_is_never_shared_or_overwritten(tmp_path):
    assert "being recorded into" in drive(tmp_path, START + "create output=out", 1).errors[0]
    drive(tmp_path, START + "ticks; die", status=None)
    result = drive(tmp_path, START + "ticks events=7; close")
    assert "had traces already" in result.stderr
    assert tally(tmp_path / "out/ust") == (0, {0: whole(7)})
    assert tally(*tmp_path.glob("out/before-*")) == (0, {0: whole(100)})


def test_nothing_is_left_of_an_unused_archive(tmp_path):
    drive(tmp_path, """create output=out shm=shm; channel; hold; declare to=4; flush
        close discard=1""")
    assert not list(tmp_path.iterdir())


def stream_files(folder):
    return sorted(path for path in folder.iterdir() if re.search(r"_\d+$", path.name))


def test_a_limit_on_the_size_of_files(tmp_path):
    drive(tmp_path, """create output=out; channel file_bytes=8192; hold
        ticks threads=2 events=1000 rounds=5 lost=3; ticks threads=2 events=1 rounds=200; close""")
    files = stream_files(tmp_path / "out" / TRACE)
    assert all(path.stat().st_size <= 8192 for path in files) and 30 < len(files) < 40
    assert all((path.parent / "index" / f"{path.name}.idx").exists() for path in files)
    assert tally(tmp_path / "out") == (30, {0: whole(5200), 1: whole(5200)})
    lines, lost = read(tmp_path / "out")
    assert (len(lines), lost) == (10400, 30)


@pytest.mark.parametrize("lost", [0, 2])
def test_files_that_go_are_losses(tmp_path, lost):
    result = drive(tmp_path, f"""create output=out; channel file_bytes=4096 file_count=3; hold
        state name=kept; ticks rounds=50 lost={lost}; finish; totals; close""")
    assert [path.name for path in stream_files(tmp_path / "out" / TRACE)] == [
        "channel0-state_0_0", "channel0_0_0", "channel0_0_1", "channel0_0_2"]
    totals = result.totals[0]
    kept = totals.recorded - 1
    assert 300 < kept < 600 and totals.overwritten == 5000 - kept
    assert tally(tmp_path / "out") == (5000 - kept + 50 * lost, {0: span(5000 - kept, kept)})
    lines, shown_lost = read(tmp_path / "out")
    assert (len(lines), shown_lost) == (totals.recorded, totals.overwritten + totals.dropped)


def test_hundreds_of_traces_and_streams_with_few_descriptors(tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))

    each = "".join(f"hold pid={pid} name=p; ticks events=2;" for pid in range(1, 201))
    result = drive(tmp_path, f"""{START} ticks threads=300 events=3 rounds=2
        {each} flush; {each} close""", preexec_fn=limit)
    assert result.stderr == ""
    assert tally(tmp_path / "out" / TRACE) == (0, {source: whole(6) for source in range(300)})
    assert spur("print", tmp_path / "out/ust/pid").stdout.count("\n") == 800


def test_scribbled_events_never_reach_the_trace(tmp_path):
    result = drive(tmp_path, START + """
        mixed rounds=10; mixed rounds=1000 scribbles=1; mixed rounds=300 scribbles=9; ticks
        finish; totals; close""")
    sound, once, often = map(int, result.answers("unsound"))
    assert sound == 0 and 100 < once < 900 and often > 250
    totals = result.totals[0]
    assert totals.recorded + totals.dropped == 1310 * 20 + 100
    text = run(need("babeltrace2"), tmp_path / "out", "-c", "sink.utils.counter", "-p", "step=+0")
    assert re.search(rf"\b{totals.recorded} Event messages", text.stdout)
    assert tally(tmp_path / "out") == (totals.dropped, {0: whole(100)})


@pytest.mark.parametrize("lie, kept", [
    ("begin=0", 0), ("end=1", 0), (f"end={2**63}", 0), (f"begin={2**61} end={2**61}", 0),
    ("begin=1 end=2", 0), ("claims=5", 5), ("claims=21", 20), (f"lost={2**64 - 1}", 20)])
def test_pieces_that_lie(tmp_path, lie, kept):
    result = drive(tmp_path, START + f"mixed {lie}; ticks; close")
    assert result.answers("unsound") == ["1"]
    assert len(read(tmp_path / "out")[0]) == kept + 100


@pytest.fixture(name="public")
def public_folder():
    if os.geteuid() != 0:
        pytest.skip("only root can work with another user's ids")
    folder = Path(tempfile.mkdtemp())
    folder.chmod(0o777)
    (folder / "roots").mkdir(0o755)
    yield folder
    shutil.rmtree(folder)


def test_files_are_made_with_the_owners_ids(public):
    drive(public, f"""create output=a/out shm=shm owner={NOBODY}; channel; hold; pool; state name=x
        ticks; rotate; ticks; regenerate; snapshot output=snaps; flush; die""", status=None)
    made = [path for path in public.rglob("*") if path.name != "roots"]
    assert len(made) > 30
    assert {(path.lstat().st_uid, path.lstat().st_gid) for path in made} == {(NOBODY, NOBODY)}
    assert not any(path.lstat().st_mode & 0o077 for path in made)


def test_the_owners_rights_and_groups_decide(public):
    (public / "roots").chmod(0o775)
    result = drive(public, f"create output=roots/out owner={NOBODY}", errors=1)
    assert "Permission denied" in result.errors[0]
    os.chown(public / "roots", 0, 77)
    drive(public, f"""create output=roots/out owner={NOBODY} group=77; close
        create output=mine; close""")
    assert (public / "roots/out").stat().st_uid == NOBODY and (public / "mine").stat().st_uid == 0


def test_only_the_owners_links_lead_to_the_output(public):
    (public / "link").symlink_to("roots")
    drive(public, "create output=link/first; close")
    os.lchown(public / "link", NOBODY, NOBODY)
    assert "another user's symbolic link" in drive(public, "create output=link/x", 1).errors[0]
    assert os.listdir(public / "roots") == ["first"]


def converse(folder, first, between, second):
    with subprocess.Popen([DRIVE], cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE, text=True) as driver:
        driver.stdin.write(lines_of(first + "; ping"))
        driver.stdin.flush()
        assert driver.stdout.readline() == "pong\n"
        between()
        return "".join(driver.communicate(lines_of(second)))


@pytest.mark.parametrize("name", ["ust", "ust/uid", f"{TRACE}/index", "archives"])
def test_links_planted_in_the_output_are_not_followed(tmp_path, name):
    def plant():
        shutil.rmtree(tmp_path / "out" / name, ignore_errors=True)
        (tmp_path / "out" / name).symlink_to(tmp_path / "elsewhere")

    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "elsewhere/metadata").write_text("precious")
    said = converse(tmp_path, START + "ticks", plant,
                    "ticks threads=2; flush; rotate; ticks; clear; close")
    assert "symbolic links are not followed" in said
    assert [path.read_text() for path in (tmp_path / "elsewhere").iterdir()] == ["precious"]


def test_a_file_that_was_swapped_is_not_written(tmp_path):
    def swap():
        (tmp_path / "out" / TRACE / "metadata").unlink()
        os.link(tmp_path / "precious", tmp_path / "out" / TRACE / "metadata")

    (tmp_path / "precious").write_text("precious")
    converse(tmp_path, START + "ticks; flush", swap, "mixed; close")
    assert (tmp_path / "precious").read_text() == "precious"


@pytest.mark.parametrize("remedy", ["clear", "rotate"])
def test_after_a_failed_write_the_next_chunk_is_written(tmp_path, remedy):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    result = drive(tmp_path, START + f"ticks rounds=100 events=500; totals; {remedy}; ticks; close",
                   preexec_fn=limit)
    assert result.stderr.count("\n") == 1 and "File too large" in result.stderr
    recorded, _, _, unwritten = result.totals[0]
    assert recorded + unwritten == 50_000 and recorded == 4000
    lines, lost = read(tmp_path / "out")
    assert (len(lines), lost) == ((100, 0) if remedy == "clear" else (recorded + 100, unwritten))


def on_small_disk(folder, size, command, script):
    """Runs a shell command while `disk` is a file system of that size, and keeps `disk/out`."""
    unshare = [need("unshare"), "--map-root-user", "--mount", "sh", "-c"]
    mount = f"mount -t tmpfs -o size={size} none disk"
    (folder / "disk").mkdir()
    if run(*unshare, mount, cwd=folder, status=None).returncode:
        pytest.skip("cannot mount a small file system here")
    return run(*unshare, f"{mount} && {command} && cp -r disk/out .", cwd=folder,
               input=lines_of(script))


def test_a_full_disk_is_said_once_and_a_clear_ends_it(tmp_path):
    script = """create output=disk/out; channel; hold; ticks rounds=100 events=500
        hold pid=5 name=p; ticks source=1; clear; ticks source=1; hold; ticks; close"""
    result = on_small_disk(tmp_path, "512K", DRIVE, script)
    assert result.stderr.count("\n") == 1 and "No space left" in result.stderr
    assert tally(tmp_path / "out" / TRACE) == (0, {0: span(50_000, 100)})
    assert len(read(tmp_path / "out")[0]) == 200


@pytest.mark.parametrize("limits", ["", "file_bytes=65536"])
def test_recording_goes_on_when_a_full_disk_has_room_again(tmp_path, limits):
    result = on_small_disk(tmp_path, "4M", f"fallocate -l 3M disk/ballast && {DRIVE}", f"""
        create output=disk/out; channel {limits}; hold; ticks rounds=200 events=500; flush
        ticks; flush; remove path=disk/ballast; ticks source=1 events=5000; totals; close""")
    assert result.stderr.count("\n") == 1 and "while there is no room" in result.stderr
    lost, found = tally(tmp_path / "out")
    assert found == {0: span(0, 100_100 - lost), 1: span(0, 5000)} and lost > 50_000
    assert f"totals {105_100 - lost} 0 0 {lost}" in result.stdout
    assert read(tmp_path / "out")[1] == lost


def test_a_history_on_a_full_disk_keeps_the_latest_events(tmp_path):
    result = on_small_disk(tmp_path, "512K", f"({DRIVE}; [ $? = 137 ])", """
        create shm=disk/out; channel history=4000000; hold; ticks rounds=200 events=500
        snapshot output=s; die""")
    assert "has room for only" in result.stderr
    spur("recover", tmp_path / "out", "-o", tmp_path / "recovered")
    for trace in "s", "recovered":
        lost, found = tally(tmp_path / trace)
        assert (lost, found[0].last, found[0].gaps) == (0, 99_999, 0) and found[0].count > 20_000


@pytest.mark.parametrize("name", ["ust", TRACE, f"{TRACE}/channel0_0", f"{TRACE}/metadata"])
def test_recording_goes_on_after_a_clean_up(tmp_path, name):
    said = converse(tmp_path, START + "state name=x; ticks; flush",
                    lambda: run("rm", "-r", tmp_path / "out" / name), "ticks; close")
    assert said.count("\n") == 1 and "were removed" in said
    kept = span(0, 200) if name.endswith("metadata") else span(100, 100)
    assert tally(tmp_path / "out") == (0, {0: kept}) and names(tmp_path / "out")[-1] == "x"


def test_an_output_that_is_removed_is_told_of(tmp_path):
    said = converse(tmp_path, START + "ticks; flush", lambda: shutil.rmtree(tmp_path / "out"),
                    "ticks; totals; close")
    assert "were removed" in said and "only counted" in said and "totals 100 0 0 100" in said
    assert not (tmp_path / "out").exists()


def test_rotation_after_an_idle_chunk_was_removed(tmp_path):
    said = converse(tmp_path, START + "state name=x; ticks; flush",
                    lambda: shutil.rmtree(tmp_path / "out/ust"), "rotate; ticks; close")
    assert "error" not in said and names(tmp_path / "out") == ["x"]
    assert tally(tmp_path / "out") == (0, {0: span(100, 100)})
