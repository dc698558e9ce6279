import pytest

from tests.fleet.servers import RedisServer
from tests.fleet.workers import Fleet


@pytest.fixture
def redis(tmp_path_factory):
    server = RedisServer(tmp_path_factory.mktemp("redis"), password="hunter2")
    yield server
    server.kill()


@pytest.fixture
def fleet(redis, tmp_path):
    fleet = Fleet(redis, tmp_path)
    yield fleet
    for worker in fleet.workers:
        worker.kill()
