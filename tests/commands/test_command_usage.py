"""Help, wrong usage and refusals, none of which needs a daemon; and starting one on demand."""

import re
import shlex
import subprocess

import pytest

from support.tools import SOURCE, SPUR

COMMANDS = """create destroy list status set-session enable-channel disable-channel enable-event
    disable-event add-context track untrack start stop clear snapshot rotate enable-rotation
    disable-rotation regenerate save load add-trigger remove-trigger list-triggers""".split()
EVENT = "add-trigger --condition event-rule-matches"
DOMAINS = "user-space tracepoints only"
NETWORK = "does not send traces over the network"


def test_every_command_is_listed_and_has_help_with_a_valid_example(alone):
    overview = alone("--help")
    assert overview == alone("help") and max(map(len, overview.splitlines())) <= 100
    assert sorted(alone("--list-commands").split()) == sorted(COMMANDS)
    for command in COMMANDS:
        text = alone(f"{command} --help")
        assert command in re.split(r"[\s,]+", overview)
        assert text.startswith(f"Usage: spur {command}") and text == alone(f"help {command}")
        assert max(map(len, text.splitlines())) <= 100
        example = text.split("Example:\n  spur ")[1].replace("\\\n", "")
        assert re.search("no daemon runs|cannot read web.lttng", alone.refusal(f"-n {example}"))


def test_examples_of_the_manual_are_valid(alone):
    manual = (SOURCE / "docs" / "sessions.md").read_text().replace("\\\n", "")
    lines = [shlex.split(line.split("&&")[0], comments=True)
             for line in re.findall(r"^spur (.*)", manual, re.M)]
    assert len(lines) > 15
    for words in lines:
        if words[0] in COMMANDS:
            alone.refusal(f"-n {shlex.join(words)}", status=1)


def test_small_commands(alone):
    assert alone("version") == alone("--version") == alone("-V")
    assert {"--all", "-a", "--no-wait"} < set(alone("stop --list-options").split())
    assert {"vpid", "ip", "cpu_id", "time_ns", "vsgid"} < set(alone("add-context --list").split())


@pytest.mark.parametrize("line, cause", [
    ("nonsense", "unknown command 'nonsense'"),
    ("-q", "name a command"),
    ("-q record true", "after lttng's general options"),
    ("-z list", "unknown option '-z'"),
    ("--mi xml list", "--json"),
    ("-m xml list", "--json"),
    ("view", "spur print"),
    ("reclaim-memory -u -a", "unknown command"),
    ("create a b", "unexpected argument 'b'"),
    ("create --output", "'--output' needs a value"),
    ("create --snapshot=yes", "takes no value"),
    ("create --bogus", "unknown option '--bogus'"),
    ("create -o ''", "path is empty"),
    ("create --snapshot --live", "not both"),
    ("create --live --no-output", "not both"),
    ("create --live=0", "above 0"),
    ("create a --live=soon", "takes a time"),
    ("create -o a --no-output", "only one of"),
    ("create -o a -U file:///b", "only one of"),
    ("create --format ctf3", "ctf1"),
    ("create -U net://localhost", NETWORK),
    ("create --live -U net://relay.invalid", NETWORK),
    ("create --live -U net://localhost.invalid", NETWORK),
    ("create -C tcp://relay.invalid:1 -D tcp://relay.invalid:2", NETWORK),
    ("snapshot record net://relay.invalid", NETWORK),
    ("snapshot add-output -C tcp://relay.invalid -D tcp://relay.invalid", NETWORK),
    ("load --override-url net://relay.invalid", NETWORK),
    (f"{EVENT} --action snapshot-session s --url net://relay.invalid", NETWORK),
    *((f"enable-event {domain} a", DOMAINS) for domain in (
        "-k", "--kernel", "-j", "--jul", "-l", "--log4j", "--log4j2", "-p", "--python",
        "--syscall", "--probe=f", "--function f", "--userspace-probe=a:b")),
    *((f"{command} -k", DOMAINS) for command in (
        "list", "enable-channel c", "disable-channel c", "disable-event a", "add-context -t pid",
        "track --pid 1", "untrack --pid 1")),
    ("enable-channel c --buffers-global", DOMAINS),
    (f"{EVENT} --type kernel --action notify", DOMAINS),
    (f"{EVENT} --type=python:logging --action notify", DOMAINS),
    ("add-context -u -t perf:thread:cycles", "no perf counter"),
    ("add-context -u -t '$app.a:b'", "application contexts"),
    ("add-context -u -t vpid -t prio", "unknown context 'prio'"),
    ("add-context -u", "--type"),
    ("enable-channel -u", "name a channel"),
    ("disable-channel -u ,", "name a channel"),
    ("enable-channel c --subbuf-size 4X", "--subbuf-size takes a size"),
    ("enable-channel c --subbuf-size -4k", "--subbuf-size takes a size"),
    ("enable-channel c --subbuf-size 99999999999G", "--subbuf-size takes a size"),
    ("enable-channel c --num-subbuf 4k", "whole number"),
    ("enable-channel c --switch-timer nan", "takes a time"),
    ("enable-channel c --overwrite --discard", "not both"),
    ("enable-channel c --overwrite --blocking-timeout 5", "not both"),
    ("enable-channel c --buffers-pid --buffer-ownership user", "not both"),
    ("enable-channel c --buffer-ownership system", "user or process"),
    ("enable-channel c -W 3", "needs --tracefile-size"),
    ("enable-event -u", "name an event"),
    ("enable-event -u -a a:b", "not both"),
    ("enable-event -u a:b a:c", "unexpected argument 'a:c'"),
    ("enable-event -a --loglevel LOUD", "unknown log level 'LOUD'"),
    ("enable-event -a --loglevel 15", "unknown log level"),
    ("enable-event -a --loglevel 1 --loglevel-only 2", "not both"),
    ("disable-event -u", "name an event"),
    ("track -u", "give --vpid"),
    ("track -u --vpid", "either a list or --all"),
    ("track -u --vpid 1 --all", "either a list or --all"),
    ("track -u --vpid 4294967296", "a process id"),
    ("track -u --vuid no-such-user", "not 'no-such-user'"),
    ("track -u --uid 0", "use --vuid"),
    ("destroy a --all", "not both"),
    ("set-session", "name a recording session"),
    ("list --channel c", "need a recording session"),
    ("snapshot", "say what to do"),
    ("snapshot add-output", "name the folder"),
    ("snapshot del-output", "id or name"),
    ("snapshot record --json", "only list-output"),
    ("enable-rotation", "--timer or --size"),
    ("enable-rotation --timer 0", "above 0"),
    ("enable-rotation --timer 1d", "takes a time"),
    ("disable-rotation", "--timer or --size"),
    ("regenerate everything", "metadata or statedump"),
    ("save a --all", "not both"),
    ("load --override-name b", "needs the name"),
    ("remove-trigger", "name a trigger"),
    ("add-trigger --action notify", "needs a --condition"),
    (EVENT, "and an --action"),
    (f"{EVENT} --condition event-rule-matches", "only one"),
    ("add-trigger --condition full-moon", "unknown condition"),
    (f"{EVENT} --action dance", "unknown action"),
    (f"{EVENT} --action stop-session", "needs a recording session's name"),
    (f"{EVENT} --action notify s", "unexpected argument"),
    (f"{EVENT} --action stop-session s --max-size 1M", "unknown option"),
    (f"{EVENT} --action notify --rate-policy every:0", "every:N"),
    (f"{EVENT} -l ..INFO --action notify", "unknown log level"),
    ("add-trigger --condition session-consumed-size-ge -s s", "needs a threshold"),
    ("add-trigger --condition channel-buffer-usage-ge -s s -t 1", "needs --channel"),
    ("add-trigger --condition channel-buffer-usage-le -s s -c c -r 50", "from 0 to 1"),
    ("add-trigger --condition session-rotation-starts", "needs --session"),
    ("create '\x1b[2J' '\x1b[2J\x9b'", r"'\x1b[2J\x9b'"),
])
def test_wrong_usage_is_refused_before_any_daemon_starts(alone, line, cause):
    assert cause in alone.refusal(line, status=2)
    assert not alone.daemon.run_folder.exists()


def test_only_create_and_load_start_the_daemon(alone):
    for line in ("list", "start a", "destroy -a", "save", "list-triggers", "-n create a",
                 "--no-sessiond create a"):
        assert "no daemon runs" in alone.refusal(line)
    alone("-v -v -g tracing create a --no-output", "save")
    alone.daemon.stop()
    assert "no daemon runs" in alone.refusal("-n load")
    alone("load")
    assert alone.names() == ["a"]


def test_creates_at_the_same_moment_share_one_daemon(alone):
    jobs = [alone.daemon.popen(SPUR, "create", "--no-output", stdout=subprocess.DEVNULL)
            for _ in range(4)]
    assert [job.wait() for job in jobs] == [0] * 4
    assert len(set(alone.names())) == 4


def test_says_why_the_daemon_cannot_start(alone):
    alone.daemon.run_folder.mkdir()
    (alone.daemon.run_folder / "daemon.lock").mkdir()
    assert re.search("cannot start the daemon: .*daemon.lock", alone.refusal("create a"))


def test_quiet_leaves_only_the_status_and_json(spur):
    assert spur("-q create a --no-output") == spur("--quiet list a") == ""
    result = spur.run("-q list b", status=1)
    assert result.stdout == result.stderr == ""
    assert spur.json("-q status")["name"] == "a"


def test_output_that_cannot_be_written_is_a_failure(spur):
    with open("/dev/full", "w") as full:
        assert "cannot write the output" in spur.run("list", stdout=full, status=1).stderr
