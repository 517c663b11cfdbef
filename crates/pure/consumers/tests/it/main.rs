//! Callers as real code spells them, and the near misses.
#![cfg(test)]

use proptest::test_runner::{Config, TestRunner};
use qarail_consumers::Confidence::{High, Low, Medium};
use qarail_consumers::{Caller, Endpoint, Kind, Search};

fn endpoint(text: &str) -> Endpoint {
    let (method, path) = text.split_once(' ').unwrap();
    let mut endpoint = Endpoint::new(path);
    endpoint.method = Some(method.into());
    endpoint.operation_ids = vec!["getOrder".into(), "get".into()];
    endpoint.other_paths = vec!["/v1/orders/export".into()];
    endpoint
}

fn caller(text: &str, code: &str) -> Option<Caller> {
    Search::new(&endpoint(text), None).unwrap().scan(code).callers.pop()
}

#[test]
fn reads_every_spelling_of_a_parameter() {
    for code in [
        "get(`/v1/orders/${order.id}`)",
        "get(`${base(\"api\")}/v1/orders/${ids[\"a\"]}?full=1`)",
        "get(f\"{BASE}/v1/orders/{order['id']}\")",
        "get('/v1/orders/{}'.format(id))",
        "get(\"/v1/orders/%s\" % id)",
        "get('/v1/orders/%(id)d' % order)",
        "http.Get(fmt.Sprintf(\"%s/v1/orders/%d\", base, id))",
        "resource('/v1/orders/:id')",
        "get(\"/v1/orders/#{id}\")",
        "get(\"/v1/orders/$id\")",
        "get(\"\\(base)/v1/orders/\\(order.id)\")",
        "GetAsync($\"/v1/orders/{id}\")",
        "get(base + '/v1/orders/' + encodeURIComponent(id))",
        "get(base + \"/v1\" + \"/orders\" + \"/\" + id + \"?full=1\")",
        "$http->get($base . '/v1/orders/' . $order->id);",
        "get(base +\r\n  '/v1/orders/' +\r\n  id)",
        "get(\"https://shop.test:8000/v1/orders/\" + id + \"/\") // it's one",
        "<p>Don't</p> {get(`/v1/orders/${id}`)}",
    ] {
        let found =
            caller("GET /v1/orders/{order_id}", code).map(|found| (found.kind, found.confidence));
        assert_eq!(found, Some((Kind::Url, High)), "{code}");
        assert!(caller("GET /v1/orders", code).is_none(), "{code}");
    }
}

#[test]
fn matches_whole_segments_only() {
    for code in [
        "get('/v1/orders-archive')",
        "get('/v1/preorders')",
        "get('/v2/orders')",
        "get('/v1/orders/' + id + '/items')",
        "get(`/v1/users/${id}/orders`)",
        "get('/admin/v1/orders')",
        "get('/v1/orders/export')",
        "cache.get('orders')",
        "require('./orders')",
        "log('see /v1/orders')",
        "// get('/v1/orders')",
        "reload() // get('/v1/orders')",
    ] {
        assert!(caller("GET /v1/orders", code).is_none(), "{code}");
        assert!(caller("GET /v1/orders/{id}", code).is_none(), "{code}");
    }
}

#[test]
fn a_guess_lowers_the_confidence() {
    for (wanted, code, confidence) in [
        ("GET /v1/orders", "get('/v1/orders/?limit=' + n)", High),
        ("GET /v1/orders", "get(`${API}/orders`)", Medium),
        ("GET /v1/orders", "get('/api/v1/orders')", Medium),
        ("GET /v1/orders", "get(`/v1/orders${query}`)", Medium),
        ("GET /v1/orders", "post('/v1/orders')", Low),
        ("GET /v1/orders/{id}", "get('/v1/orders/42')", Medium),
        ("GET /v1/orders/{id}", "get('/v1/orders/latest')", Low),
        ("GET /v1/orders/{id}.csv", "get(`/v1/orders/${id}.csv`)", High),
    ] {
        assert_eq!(caller(wanted, code).map(|found| found.confidence), Some(confidence), "{code}");
    }
}

#[test]
fn follows_a_name_for_the_start_of_a_url() {
    let code = "private url: string = `${API}/v1/orders`;\n\
                get(`${this.url}/${id}`)\n\
                get(url + '/' + id)\n\
                get(`${this.url}/${id}/shipments`)\n\
                get(curl + '/' + id)\n\
                url = '/v1/users'\n\
                get(`${url}/${id}`)";
    for (wanted, lines) in
        [("GET /v1/orders/{id}", &[2, 3][..]), ("GET /v1/orders/{id}/shipments", &[4])]
    {
        let found = Search::new(&endpoint(wanted), None).unwrap().scan(code);
        assert_eq!(Vec::from_iter(found.callers.iter().map(|found| found.line)), lines);
    }
}

#[test]
fn reads_the_method_from_the_call() {
    for (code, method) in [
        ("fetch('/v1/orders')", Some("GET")),
        ("fetch('/v1/orders', options)", None),
        ("fetch(\n  '/v1/orders',\n  {\n    method: 'post',\n  },\n)", Some("POST")),
        ("fetch('/v1/orders'); send({method: 'PUT'})", Some("GET")),
        ("await this.http.put<Order[]>('/v1/orders')", Some("PUT")),
        ("http.NewRequest(http.MethodDelete, base+\"/v1/orders\", nil)", Some("DELETE")),
        ("xhr.open(\"PATCH\", \"/v1/orders\")", Some("PATCH")),
        ("http.Post(fmt.Sprintf(\"%s/v1/orders\", base), body)", Some("POST")),
        ("const url = '/v1/orders'", None),
    ] {
        assert_eq!(caller("GET /v1/orders", code).unwrap().method.as_deref(), method, "{code}");
    }
    for code in [
        "@router.get(\"/v1/orders\")",
        "router = APIRouter(prefix='/v1/orders')",
        "app.get('/v1/orders', list)",
    ] {
        assert_eq!(caller("GET /v1/orders", code).unwrap().kind, Kind::Route, "{code}");
    }
}

#[test]
fn finds_generated_clients_by_name() {
    for (code, is_call) in [
        ("api.getOrder(1)", true),
        ("api.get_order_with_http_info(1)", true),
        ("get_order.sync(client=client)", true),
        ("client.GetOrderWithResponse(ctx, 1)", true),
        ("useGetOrderQuery(1)", true),
        ("api.getOrders()", false),
        ("api.getOrderItems(1)", false),
        ("forget_order(1)", false),
        ("def get_order(id):", false),
        ("func (c *Client) GetOrder(id int) {", false),
        ("api.get(1)", false),
    ] {
        let kind = caller("GET /v1/orders/{id}", code).map(|found| found.kind);
        assert_eq!(kind, is_call.then_some(Kind::Client), "{code}");
    }
}

#[test]
fn finds_reads_of_the_field_near_a_caller() {
    let near = "get('/v1/orders')\na.due_on\na['due_on']\nconst { id, dueOn } = a\na.getDueOn()\n\
                a.due_on_time\nlog({ label: 'due_on' })\n// a.due_on\n";
    let code = format!("{near}{}a.due_on", "\n".repeat(40));
    let search = Search::new(&endpoint("GET /v1/orders"), Some("items[].due_on")).unwrap();
    let lines: Vec<_> = search.scan(&code).field_reads.iter().map(|read| read.line).collect();
    assert_eq!(lines, [2, 3, 4, 5]);
}

#[test]
fn lines_may_end_in_any_way() {
    let search = Search::new(&endpoint("GET /v1/orders"), Some("total")).unwrap();
    for ending in ["\n", "\r\n", "\r"] {
        let found = search.scan(&["// orders", "", "get('/v1/orders')", "a.total"].join(ending));
        assert_eq!((found.callers[0].line, found.field_reads[0].line), (3, 4), "{ending:?}");
    }
}

#[test]
fn any_text_gives_lines_that_exist() {
    let search = Search::new(&endpoint("GET /v1/orders/{id}"), Some("é")).unwrap();
    let pieces = "(/v1/orders/|'/v1/orders/1'|getOrder|u=|u\\+|[\"'`{}()$%\\\\+.#:é\n ]){0,24}";
    let config = Config { cases: 2_000, failure_persistence: None, ..Config::default() };
    let seeded = proptest::test_runner::TestRng::deterministic_rng(config.rng_algorithm);
    let outcome = TestRunner::new_with_rng(config, seeded).run(&pieces, |code| {
        for caller in search.scan(&code).callers {
            assert!(code.lines().nth(caller.line - 1).unwrap().trim().starts_with(&caller.text));
        }
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn a_name_longer_than_any_line_is_refused_or_left_out() {
    let long = "someName".repeat(400_000);
    let mut endpoint = Endpoint::new("/orders");
    assert!(Search::new(&endpoint, Some(&long)).is_err());
    assert!(Search::new(&Endpoint::new(format!("/{long}")), None).is_err());
    endpoint.operation_ids.push(long);
    assert_eq!(Search::new(&endpoint, None).unwrap().terms(), ["orders"]);
}
