KNIFE = {"product": "Bread knife", "quantity": 1, "unit_price_cents": 2400}


def test_a_wrong_password_is_refused(anonymous):
    credentials = {"email": "admin@alder.test", "password": "guess"}
    assert anonymous.post("/v1/login", json=credentials).status_code == 401


def test_orders_need_a_login(anonymous):
    assert anonymous.get("/v1/orders").status_code == 401


def test_an_admin_places_an_order(admin):
    placed = admin.post("/v1/orders", json=KNIFE).json()
    assert admin.get(f"/v1/orders/{placed['id']}").json()["total_cents"] == 2900


def test_a_viewer_places_none(viewer):
    assert viewer.post("/v1/orders", json=KNIFE).status_code == 403


def test_an_order_is_hidden_from_other_tenants(outsider):
    assert outsider.get("/v1/orders/1").status_code == 404


def test_a_tenant_lists_only_its_own_invoices(outsider):
    assert [invoice["id"] for invoice in outsider.get("/v1/invoices").json()["items"]] == [3]
