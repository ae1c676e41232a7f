"""Refusals, proxies and resuming, against a server on loopback."""

import errno
import gzip
import random
import socket
from dataclasses import replace

import pytest
from cdep import InputError
from cdep.ncbi import remote
from cdep.ncbi.download import Download, NotFoundError, download
from geo_server import platform_soft

CONTENT = random.Random(0).randbytes(1 << 22)
OTHER = random.Random(1).randbytes(1 << 22)


@pytest.fixture
def serve(server):
    def add(content, *faults, name="big.bin"):
        server.faults[server.add_at(f"/{name}", content)] += faults
        return Download(f"http://127.0.0.1:{server.server_port}/{name}", name)

    return add


def litter(sources):
    return [path.name for path in sources.downloads.rglob("*.part*")]


@pytest.mark.parametrize("faults", [[403] * 4, [403, 403, 403, 404]])
def test_a_refusal_is_not_absence_and_is_not_remembered(faults, server, sources):
    annotation = server.add("annot", "GPL1.annot.gz", platform_soft())
    server.add_platform_table("GPL1", platform_soft())
    server.faults[annotation] += faults
    with pytest.raises(InputError, match=rf"http://\S+{annotation} .*HTTP {faults[-1]}") as raised:
        remote.platform_file("GPL1", sources)
    assert not isinstance(raised.value, NotFoundError)
    server.faults[annotation] += [403, 403]
    assert remote.platform_file("GPL1", sources).name == "GPL1.annot.gz"


@pytest.mark.parametrize("status", [401, 404, 503])
def test_messages_give_the_status_and_the_address(status, serve, sources):
    wanted = serve(CONTENT, *[status] * 4)
    with pytest.raises(InputError, match=rf"{wanted.url} .*HTTP {status}"):
        download(wanted, sources)


@pytest.mark.parametrize("fault", ["down", "misspelt", 407, 502])
def test_a_proxy_is_named_without_its_password(fault, serve, server, sources, monkeypatch):
    wanted = serve(CONTENT)
    # A proxy is asked for the whole address.
    server.faults[wanted.url] += [fault] * 4
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        port = {"down": deaf.getsockname()[1], "misspelt": "x"}.get(fault, server.server_port)
        monkeypatch.setenv("http_proxy", f"http://me:secret@127.0.0.1:{port}")
        monkeypatch.setenv("no_proxy", "")
        monkeypatch.delenv("NO_PROXY", raising=False)
        with pytest.raises(InputError, match=f"the proxy 127.0.0.1:{port}") as raised:
            download(wanted, sources)
    assert "secret" not in str(raised.value)


def test_a_download_goes_on_for_as_long_as_it_gains(serve, server, sources):
    server.ranges = True
    assert download(serve(CONTENT, *["cut"] * 6), sources).read_bytes() == CONTENT
    assert (server.bytes_sent, litter(sources)) == (len(CONTENT), [])


def interrupted(serve, sources, content=CONTENT, name="big.bin"):
    wanted = serve(content, "cut", 503, 503, 503, name=name)
    with pytest.raises(InputError, match="503"):
        download(wanted, sources)
    assert not (sources.downloads / name).exists()
    return wanted


def test_a_later_run_resumes(serve, server, sources):
    server.ranges = True
    assert download(interrupted(serve, sources), sources).read_bytes() == CONTENT
    assert server.bytes_sent == len(CONTENT)


@pytest.mark.parametrize("fault", [None, "any version"])
@pytest.mark.parametrize("now", [OTHER, OTHER[:100]], ids=["as long", "shorter"])
def test_two_versions_are_never_joined(now, fault, serve, server, sources):
    server.ranges = True
    interrupted(serve, sources)
    assert download(serve(now, fault), sources).read_bytes() == now


@pytest.mark.parametrize(("name", "pack"), [("big.bin", bytes), ("big.gz", gzip.compress)])
def test_nor_where_the_server_gives_no_version(name, pack, serve, server, sources):
    server.ranges, server.versions = True, False
    interrupted(serve, sources, pack(CONTENT), name)
    now = pack(OTHER)
    assert download(serve(now, name=name), sources).read_bytes() == now


def test_another_address_starts_afresh(serve, server, sources):
    server.ranges = True
    interrupted(serve, sources)
    mirror = replace(serve(OTHER, "any version", name="mirror.bin"), name="big.bin")
    assert download(mirror, sources).read_bytes() == OTHER


def test_a_server_that_stops_serving_ranges(serve, server, sources):
    server.ranges = True
    wanted = interrupted(serve, sources)
    server.ranges = False
    assert download(wanted, sources).read_bytes() == CONTENT


@pytest.mark.filterwarnings("ignore:.*flock")
def test_a_cache_on_a_file_system_without_flock(serve, sources, monkeypatch):
    def unsupported(*_):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", unsupported)
    assert download(serve(CONTENT), sources).read_bytes() == CONTENT
