import pytest

from api import orders


@pytest.fixture
def order():
    return orders.order()
