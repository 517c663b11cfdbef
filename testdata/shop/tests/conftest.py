import os
import tempfile

import pytest
from fastapi.testclient import TestClient

# The tests keep to a database of their own, even inside a running container.
_folder = tempfile.TemporaryDirectory()
os.environ["DATABASE_URL"] = f"sqlite:///{_folder.name}/shop.db"
os.environ.pop("QARAIL_FLAGS_FILE", None)


@pytest.fixture
def anonymous():
    from api import main, manage

    manage.migrate()
    manage.seed()
    return TestClient(main.app)


@pytest.fixture
def log_in(anonymous):
    def log_in(email, password):
        session = anonymous.post("/v1/login", json={"email": email, "password": password}).json()
        headers = {"Authorization": f"Bearer {session['access_token']}"}
        return TestClient(anonymous.app, headers=headers)

    return log_in


@pytest.fixture
def admin(log_in):
    return log_in("admin@alder.test", "alder-admin-pass")


@pytest.fixture
def viewer(log_in):
    return log_in("viewer@alder.test", "alder-viewer-pass")


@pytest.fixture
def outsider(log_in):
    return log_in("admin@birch.test", "birch-admin-pass")
