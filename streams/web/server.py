"""The worker's HTTP server."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from aiohttp import web
from aiohttp.typedefs import Handler
from prometheus_client.aiohttp import make_aiohttp_handler

from lahjat.models import LahjatError

from ..worker.health import Health
from ..worker.stage import Worker


def _check(why_not: Callable[[], str | None]) -> Handler:
    async def answer(request: web.Request) -> web.Response:
        reason = why_not()
        return web.Response(status=503 if reason else 200, text=reason or "ok")

    return answer


@asynccontextmanager
async def serve(worker: Worker, health: Health) -> AsyncIterator[str]:
    """Yields the page's address."""
    app = web.Application()
    app.router.add_get("/live", _check(health.why_not_live))
    app.router.add_get("/ready", _check(health.why_not_ready))
    app.router.add_get("/metrics", make_aiohttp_handler(worker.metrics.registry))
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.2)
    await runner.setup()
    host, port = worker.settings.web_host, worker.settings.web_port
    try:
        try:
            await (site := web.TCPSite(runner, host, port)).start()
        except OSError as error:
            raise LahjatError(
                f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --web-port."
            ) from None
        yield site.name
    finally:
        await runner.cleanup()
