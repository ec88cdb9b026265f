"""Prefect's server, closed to other web origins. `uvicorn --factory` calls `create_app`."""

import os

from prefect.server.api import server
from starlette.datastructures import Headers
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose


def create_app() -> ASGIApp:
    # Any page in the user's browser can reach loopback. CORS only hides the answer from it: a form post or a
    # WebSocket still arrives, and a page whose own name resolves to 127.0.0.1 counts as the same origin.
    hosts = ["127.0.0.1", "localhost", *os.environ.get("FEWTAB_PREFECT_HOST", "").split()]  # its name among containers
    return TrustedHostMiddleware(same_origin_only(server.create_app(final=True)), hosts)


def same_origin_only(app: ASGIApp) -> ASGIApp:
    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(raw=scope.get("headers", []))
        if headers.get("origin") in (None, f"http://{headers.get('host')}"):
            await app(scope, receive, send)
        elif scope["type"] == "websocket":
            await WebSocketClose()(scope, receive, send)
        else:
            await PlainTextResponse("Requests from other web origins are refused.", 403)(scope, receive, send)

    return guarded
