from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.streams.harness import Site, timelines
from tests.streams.web.visitor import ODD_IDS, TOKEN, tweets_by


class _Site(Site):
    def call(self, job):
        """In a thread, since Playwright keeps an event loop running in this one."""
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(super().call, job).result()


def _site(request, stack, tmp_path_factory):
    name = f"web-{request.path.stem}-{request.fixturename}"
    folder = tmp_path_factory.mktemp(name)
    return _Site(folder, kafka=stack.kafka.address, redis=stack.redis.address, namespace=name)


@pytest.fixture(scope="module")
def shared(request, stack, tmp_path_factory):
    """A site whose one worker has counted some users."""
    with _site(request, stack, tmp_path_factory) as site:
        site.worker().ready()
        site.produce(timelines() + tweets_by(*ODD_IDS))
        site.settle()
        yield site


@pytest.fixture(scope="module")
def guarded(request, stack, tmp_path_factory):
    """A worker with a token, and no users."""
    with _site(request, stack, tmp_path_factory) as site:
        yield site.worker(LAHJAT_WEB_TOKEN=TOKEN).ready()


@pytest.fixture
def worker(shared):
    return shared.workers[0]
