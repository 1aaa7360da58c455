"""viser's server, kept to this machine and to its own page."""

from __future__ import annotations

import contextlib
import io
import ipaddress
import socket
from urllib.parse import urlsplit

import viser

from body_tools.errors import InputError

_FIRST_PORT = 8080
_POLICY_VIOLATION = 1008


class PrivateServer(viser.ViserServer):
    """A server that cannot be shared through viser's relay, and that other sites' pages cannot talk to.

    Without a `port`, it takes the first free one from 8080. With 0, the system chooses one.

    Raises:
        InputError: The address is not this machine's, or the port is taken.
    """

    def __init__(self, host: str, port: int | None) -> None:
        # viser would pass over a port that is taken, and would wait for ever on a bad address.
        _check_address(host, port or 0)
        with contextlib.redirect_stdout(io.StringIO()):
            super().__init__(host, _FIRST_PORT if port is None else port, verbose=False)
        self._is_private = is_loopback(host)
        self.gui.configure_theme(show_logo=False, show_share_button=False)
        self._websock_server.on_client_connect(self._refuse_other_sites)

    def request_share_url(self, verbose: bool = True) -> None:
        """Do nothing. Hiding the button is not enough, since any client can send its request."""

    def stop(self) -> None:
        with contextlib.redirect_stdout(io.StringIO()):
            super().stop()

    async def _refuse_other_sites(self, client: viser.infra.WebsockClientConnection) -> None:
        """A browser lets any site open a WebSocket to this machine, but names that site as the origin.

        A site can also make its own name lead to this machine, which shows in the host.
        """
        connection = self._websock_server._live_connections[client.client_id]
        assert connection.request is not None
        headers = connection.request.headers
        host = headers.get("Host", "")
        is_foreign = urlsplit(headers.get("Origin", f"//{host}")).netloc != host
        if is_foreign or (self._is_private and not is_loopback(urlsplit(f"//{host}").hostname or "")):
            await connection.close(_POLICY_VIOLATION, "only the viewer's own page may connect")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _check_address(host: str, port: int) -> None:
    if not host:
        raise InputError("the host is empty: give an address, such as 127.0.0.1")
    try:
        family = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)[0][0]
        with socket.socket(family) as probe:
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            probe.bind((host, port))
    except (OSError, OverflowError, TypeError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"cannot listen on {host}{f', port {port}' if port else ''}: {cause}") from None
