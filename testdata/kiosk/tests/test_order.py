def test_an_order_costs_something(order):
    assert order["total_cents"] > 0
