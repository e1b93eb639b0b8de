"""An installed prefix works after it is moved, with the README's own example."""

import re

import pytest

from support.recording import payloads
from support.tools import BUILD, SANITIZE, SOURCE, need, run


@pytest.mark.skipif(bool(SANITIZE), reason="a sanitized library needs sanitized programs")
def test_the_readme_example(tmp_path):
    run(need("cmake"), "--install", BUILD, "--prefix", tmp_path / "first")
    prefix = (tmp_path / "first").rename(tmp_path / "moved")
    readme = (SOURCE / "README.md").read_text()
    code, commands, output = re.search(
        r"```c\n(.*?)```.*?```sh\n(.*?)```.*?```text\n(.*?)```", readme, re.S).groups()
    (tmp_path / "shop.c").write_text(code)

    result = run("sh", "-ec", f'PATH="{prefix}/bin:$PATH"\n{commands}', cwd=tmp_path,
                 env={"PKG_CONFIG_PATH": next(prefix.rglob("pkgconfig"))})
    assert payloads(result.stdout) == payloads(output) != []
    assert {path.name for path in prefix.rglob("libspur-trace.*")} >= {
        "libspur-trace.a", "libspur-trace.so", "libspur-trace.so.1"}
