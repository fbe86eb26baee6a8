"""The server as a process of its own."""

import signal
import socket
import sys
from http.client import HTTPConnection
from queue import Queue
from types import SimpleNamespace
from urllib.parse import urlsplit

import psutil
import pytest

import sim


def status(address, path, **options):
    connection = HTTPConnection("127.0.0.1", address.port)
    connection.request("POST" if options else "GET", path, **options)
    return connection.getresponse().status


def test_it_prints_its_address_first_and_listens_only_on_this_computer(start):
    server = start("serve", "--port", 0, "--no-browser")
    address = urlsplit(server.stdout.readline().strip())
    assert (address.hostname, status(address, "/")) == ("127.0.0.1", 200)
    sockets = psutil.Process(server.pid).net_connections()
    assert [each.laddr.ip for each in sockets if each.status == "LISTEN"] == ["127.0.0.1"]
    assert status(address, "/new", headers={"Content-Length": "1000000000"}) == 413
    server.send_signal(signal.SIGINT)
    assert server.wait() == 130


def test_sharing_shows_a_secret_link_as_a_code_and_opens_the_browser(monkeypatch, cli):
    cards = {"lo": "127.0.0.1", "docker": "172.17.0.1", "wifi": "192.168.1.5"}
    listed = {k: [SimpleNamespace(family=socket.AF_INET, address=v)] for k, v in cards.items()}
    opened, made = Queue(), []

    def create_server(app, sockets, **_):
        made.extend([app, sockets[0].getsockname()[0]])
        return SimpleNamespace(run=lambda: None)

    monkeypatch.setattr("psutil.net_if_addrs", lambda: listed)
    monkeypatch.setattr(
        "psutil.net_if_stats", lambda: dict.fromkeys(cards, SimpleNamespace(isup=1))
    )
    monkeypatch.setattr("waitress.server.create_server", create_server)
    monkeypatch.setattr("webbrowser.open", opened.put)
    run = cli("serve", "--share", "--port", 0)
    link, (app, host) = urlsplit(run.stdout.strip()), made
    assert (link.hostname, host, "█" in run.stderr) == ("192.168.1.5", "0.0.0.0", True)
    assert opened.get() == f"http://127.0.0.1:{link.port}{link.path}"
    assert "QR code" in app.test_client().get(link.path).text
    assert app.test_client().get("/").status_code == 404


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--port 70000", "from 0 to 65,535"),
        ("--json", "--json has no effect"),
        ("--resume lost.json", "cannot read"),
        ("nobody", "unknown bot"),
    ],
)
def test_bad_options_are_refused(cli, words, message):
    run = cli("serve", *words.split())
    assert run.returncode == 2 and message in run.stderr


def test_a_port_that_is_taken_is_refused():
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        pytest.raises(sim.InputError, match="port"),
    ):
        sim.serve(port=taken.getsockname()[1])


def test_without_its_extra_it_says_what_to_install(monkeypatch, cli):
    monkeypatch.setitem(sys.modules, "waitress", None)
    assert 'pip install ".[web]"' in cli("serve").stderr
