"""A throwaway certificate authority, and nginx as the manual sets it up."""

import re
import socket
import ssl

import trustme

from tests.support.programs import require
from tests.support.server import ROOT
from tests.support.services import Service

_AROUND_THE_MANUALS_PART = """
daemon off;
master_process off;
pid nginx.pid;
error_log stderr;
events {}
http {
    access_log off;
    client_body_temp_path body;
    proxy_temp_path proxy;
    fastcgi_temp_path fastcgi;
    scgi_temp_path scgi;
    uwsgi_temp_path uwsgi;
    include site.conf;
}
"""


class Authority(trustme.CA):
    def serving(self, name):
        """A server's context, with a certificate for that name."""
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        self.issue_cert(name).configure_cert(context)
        return context

    def trusting(self):
        """A client's context, which trusts nobody else."""
        return ssl.create_default_context(cadata=self.cert_pem.bytes().decode())


class Nginx(Service):
    """Runs the block in docs/running.md, with only its ports, name and certificate replaced."""

    def __init__(self, authority):
        super().__init__()
        self.program = require("nginx", path="/usr/sbin")
        self.authority, self.url = authority, f"https://localhost:{self.port}"

    def in_front_of(self, server):
        self.upstream = server.url
        return self

    def prepare(self):
        self.authority.issue_cert("localhost").private_key_and_cert_chain_pem.write_to_path(
            self.folder / "localhost.pem"
        )
        [site] = re.findall(r"```nginx\n(.*?)```", (ROOT / "docs/running.md").read_text(), re.DOTALL)
        for theirs, ours in {
            "listen 443": f"listen 127.0.0.1:{self.port}",
            "needs-you.example.com": "localhost",
            "/etc/ssl/needs-you.pem": "localhost.pem",
            "/etc/ssl/needs-you.key": "localhost.pem",
            "http://127.0.0.1:8000": self.upstream,
        }.items():
            assert theirs in site, f"The manual's nginx block no longer has {theirs}"
            site = site.replace(theirs, ours)
        (self.folder / "site.conf").write_text(site)
        (self.folder / "nginx.conf").write_text(_AROUND_THE_MANUALS_PART)

    def command(self):
        return [self.program, "-p", self.folder, "-c", self.folder / "nginx.conf", "-e", "stderr"]

    def answers(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0
