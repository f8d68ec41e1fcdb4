"""A host's ccache that is too old, and a shared cache that hangs. A script stands in for ccache."""

import os
import socket
import threading

import pytest

from torchkiln.engine.sharing import addresses, watchdog

CCACHE = """\
    #!/bin/sh
    [ "$1" = --version ] && echo "ccache version {version}" && exit
    echo "${{CCACHE_REMOTE_STORAGE:-alone}}" >> {calls}
    {more}
    exec "$@"
    """


@pytest.fixture
def ccache(kiln, monkeypatch):
    """Install a ccache of some version. Returns the file that gets the shared cache of each of its calls."""

    def install(version, more=""):
        kiln.hello()
        kiln.write({"bin/ccache": CCACHE.format(version=version, calls=kiln.folder / "calls", more=more)})
        (kiln.folder / "bin/ccache").chmod(0o755)
        monkeypatch.setenv("PATH", f"{kiln.folder / 'bin'}:{os.environ['PATH']}")
        return kiln.folder / "calls"

    return install


@pytest.fixture
def silent(monkeypatch):
    """A shared cache that takes connections, and says nothing."""
    monkeypatch.setattr(addresses, "_SECONDS_TO_ANSWER", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as server:
        monkeypatch.setenv("TORCHKILN_REMOTE_CACHE", f"redis://127.0.0.1:{server.getsockname()[1]}")
        yield server


@pytest.mark.parametrize(
    ("version", "said"), [("3.7.7", "building with no compiler cache"), ("4.5.1", "needs ccache 4.7")]
)
def test_doctor_says_what_an_old_ccache_cannot_do(kiln, ccache, silent, version, said):
    ccache(version)
    assert said in kiln("doctor", "hello.yaml").out


def test_doctor_keeps_a_long_name_apart_from_its_finding(kiln, ccache, silent):
    ccache("4.5.1")
    lines = kiln("doctor", "hello.yaml").out.splitlines()
    [shared] = [line for line in lines if "needs ccache 4.7" in line]
    assert shared[7:].startswith("shared cache  ")


@pytest.mark.parametrize("scheme", ["redis", "http"])
def test_a_silent_cache_hangs_and_a_closed_one_does_not(silent, monkeypatch, scheme):
    monkeypatch.setenv("TORCHKILN_REMOTE_CACHE", f"{scheme}://127.0.0.1:{silent.getsockname()[1]}")
    assert addresses.remote_cache().hangs()
    silent.close()
    assert not addresses.remote_cache().hangs()


@pytest.mark.slow
def test_a_cache_that_starts_to_hang_is_left_out(kiln, ccache, silent, monkeypatch):
    # The first compile lasts until the hang is noticed.
    calls = ccache("4.7.5", 'until [ -e "$CCACHE_BASEDIR/state/shared-cache-paused" ]; do sleep 0.05; done')
    monkeypatch.setattr(watchdog, "SECONDS_BETWEEN_PROBES", 0.05)
    monkeypatch.setattr(addresses, "_SECONDS_TO_ANSWER", 1)

    def answer_until_the_first_compile():
        while not calls.exists():
            silent.accept()[0].close()

    threading.Thread(target=answer_until_the_first_compile, daemon=True).start()
    said = kiln("build", "hello.yaml", "--until", "compile", "--jobs", "1").err
    assert calls.read_text().split() == [os.environ["TORCHKILN_REMOTE_CACHE"], "alone"]
    assert "hung, and was left out" in said
