"""Session files: what is saved loads the same, and a load that fails changes nothing."""

import re

import pytest

from driving import HERE, settings_of

SAMPLES = HERE / "fuzz_saved.seeds"
SAMPLE = (SAMPLES / "everything.lttng").read_text()
NAME = "café & co"


def load(spur, content, options=""):
    path = spur.folder / "file.lttng"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return f"load -i file.lttng {options}"


def everything(spur):
    return {session["name"]: settings_of(session) for session in spur.json("list")}


def test_every_setting_survives(spur):
    spur("""create ' <a&b> "é" ]]>' -o 'out <&>' --format ctf2 --shm-path shm""",
         "enable-channel 'x&y' --subbuf-size 8k --num-subbuf 16 --blocking-timeout inf -C 1M -W 2",
         "enable-channel own --buffers-pid --overwrite --switch-timer 5ms",
         "enable-channel off --blocking-timeout 7", "add-context -t vtid,cpu_id,pid_ns",
         """enable-event -c own 'a:*' -x 'a:<,a:&' --loglevel ERR -f 'n<1 &&\r\n\ts=="&amp;"'""",
         "enable-event -c off b --loglevel-only EMERG", "disable-event -c off b",
         "disable-channel off", "track --vpid 1,2", "untrack -a --vgid", "start",
         "create rotating", "enable-rotation --timer 1h --size 1G",
         "create ring --snapshot --no-output", "snapshot add-output ring -n last -m 1M",
         "create silent --no-output", "create live --live=250ms")
    before = everything(spur)
    assert spur("save").startswith("All sessions have been saved successfully")
    assert (spur.daemon.home / ".lttng" / "sessions" / "ring.lttng").exists()
    spur.run("destroy -a")
    assert spur("load") == "All sessions have been loaded successfully\n"
    assert everything(spur) == before


def test_samples(spur):
    spur(f"load --input-path {SAMPLES}")
    sessions = everything(spur)
    (channel,) = sessions[NAME]["channels"]
    assert channel.items() >= {
        "per_process": True, "subbuffer_bytes": 65536, "subbuffer_count": 8, "contexts": ["vpid"],
        "switch_timer_us": 5000, "blocking_timeout_us": 2**64 - 1, "rules": [{
            "pattern": "app:*", "enabled": True, "exclusions": ["app:noise"], "level": 6,
            "filter": 'n < 3 && word != "é"', "level_match": "at_least"}]}.items()
    assert sessions[NAME]["tracked"] == {"vpid": [7], "vuid": [0, 5], "vgid": []}
    assert sessions[NAME]["output"] == f"{spur.folder}/out"
    assert sessions["ring"]["snapshot_output"]["output"] == f"{spur.folder}/snapshots"
    assert sessions["live"]["live_timer_us"] == 250000


def test_files_as_users_save_them(spur):
    spur(load(spur, SAMPLE))
    clean = everything(spur)
    for variant in (
            SAMPLE.encode("utf-8-sig"), SAMPLE.replace("\n", "\r\n"), SAMPLE.replace("\n", "\r"),
            SAMPLE.encode("utf-16"), ("\ufeff" + SAMPLE).encode("utf-16-be"),
            SAMPLE.replace("UTF-8", "UTF-16").encode("utf-16"),
            SAMPLE.replace("UTF-8", "ISO-8859-1").encode("latin-1"),
            SAMPLE.replace("</", "<!-- <note> --></"), SAMPLE.split("\n", 1)[1] + "\n\n",
            SAMPLE.replace("app:*", "<![CDATA[app:*]]>").replace(">65536<", "> 65536 <"),
            re.sub(r">([^<>\n]+)</", ">\n\t\\1\n</", SAMPLE)):
        spur("destroy -a", load(spur, variant))
        assert everything(spur) == clean


@pytest.mark.parametrize("old, new, cause", [
    ("</loglevel>", "</level>", "bad XML: mismatched tag"),
    ("&lt; 3", "< 3", "bad XML"),
    ("&lt; 3", "&less; 3", "bad XML: undefined entity"),
    ("<sessions>", '<!DOCTYPE sessions [<!ENTITY a "b">]><sessions>', "DOCTYPE"),
    ("<started>", "<a>" * 100, "nested too deeply"),
    ("<started>false", "stray <started>false", "text stands where"),
    ("<started>false", "<started>maybe", "not 'maybe'"),
    ("<started>", "<startd/><started>", "<startd> is unknown"),
    ("</started>", "</started><started/>", "repeated"),
    ("65536", "64k", "whole number"),
    ("<loglevel>6", "<loglevel>15", "0 to 14"),
    ("&lt; 3", "+ 3", "column"),
    ("VPID", "PRIO", "prio"),
    ("<type>VPID</type>", "<perf/>", "no perf counter"),
    ("TRACEPOINT", "SYSCALL", "not 'SYSCALL'"),
    ("<name>root", "<name>no-such-user", "'no-such-user' is not"),
    ("<channels/>", "<channels><channel/></channels>", "user-space tracepoints only"),
    ("<path>out</path>", "<net_output><control_uri>tcp4://relay.invalid</control_uri></net_output>",
     "--override-url"),
    ("</sessions>", "<triggers><trigger/></triggers></sessions>", "--no-triggers"),
])
def test_faults_are_named_with_their_line_and_nothing_is_loaded(spur, old, new, cause):
    text = SAMPLE.replace("<sessions>", "<sessions><session><name>good</name></session>")
    place = text.index("<event>" if cause == "column" else old)
    message = spur.refusal(load(spur, text.replace(old, new)))
    assert message.startswith(f"spur: file.lttng:{text.count(chr(10), 0, place) + 1}: ")
    assert cause in message and spur.names() == []


def test_files_that_are_no_sessions(spur):
    session = "<session><name>a</name></session>"
    assert "file.lttng:1: bad XML" in spur.refusal(load(spur, ""))
    assert "not <html>" in spur.refusal(load(spur, "<html/>"))
    assert "has no <name>" in spur.refusal(load(spur, "<sessions><session/></sessions>"))
    assert "is also at" in spur.refusal(load(spur, f"<sessions>{session * 2}</sessions>"))
    assert "at most 1024" in spur.refusal(load(spur, f"<sessions>{session * 2000}</sessions>"))
    assert "over 16 MiB" in spur.refusal("load -i /dev/zero")
    assert "cannot read none" in spur.refusal("load -i none")
    assert "no saved recording session 'b'" in spur.refusal(load(spur, SAMPLE, "b"))
    assert "no saved recording session 'b'" in spur.refusal("load b")


def test_saving_never_overwrites_unasked(spur):
    spur("create a", "create b", "save b -o saved")
    kept = spur.folder / "saved" / "b.lttng"
    kept.write_text("mine")
    assert "--force" in spur.refusal("save -o saved")
    assert list(kept.parent.iterdir()) == [kept] and kept.read_text() == "mine"
    spur(f"save --all --force --output-path=file://{kept.parent}")
    assert sorted(path.name for path in kept.parent.iterdir()) == ["a.lttng", "b.lttng"]
    assert "<name>b</name>" in kept.read_text()
    assert "cannot write" in spur.refusal("save -o saved/b.lttng")
    assert "no recording session 'c'" in spur.refusal("save c")


def test_names_and_overrides(spur):
    spur("create a", "create b --snapshot", "save -o saved", "destroy -a")
    (spur.folder / "saved" / "a.lttng").rename(spur.folder / "saved" / "renamed.lttng")
    (spur.folder / "saved" / "._a.lttng").write_text("macOS")
    assert spur("load a -i saved") == "Session a has been loaded successfully\n"
    (spur.folder / "saved" / "broken.lttng").write_text("<")
    spur("load b -i saved --override-name c --override-url elsewhere")
    assert spur.names() == ["a", "c"]
    assert spur.json()["snapshot_output"]["output"] == f"{spur.folder}/elsewhere"
    spur(load(spur, SAMPLE.replace("</sessions>", "<triggers><trigger/></triggers></sessions>"),
              "--no-triggers"))


def test_force_replaces_only_with_what_works(spur):
    spur(f"create '{NAME}' --snapshot -o ring", "enable-event app:tick", "start")
    spur.emit(0, 10)
    before = everything(spur)
    assert "--force" in spur.refusal(load(spur, SAMPLE))
    spur.refusal(load(spur, SAMPLE.replace("&lt; 3", "+ 3"), "--force"))
    spur("snapshot record")
    assert spur.numbers("ring") == list(range(10))
    unwritable = SAMPLE.replace("<path>out", "<path>file.lttng/out").replace(">false<", ">true<")
    spur.refusal(load(spur, unwritable, "-f"))
    assert everything(spur) == before
    spur(load(spur, SAMPLE, "-f"))
    assert spur.names() == [NAME] and spur.json()["mode"] == "normal"
