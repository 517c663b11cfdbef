//! The contract tools on large descriptions and large replies.

use anyhow::{Result, ensure};
use qarail_testkit::{Programs, Scratch, Server, items};
use serde_json::{Map, Value, json};

use super::explore::description;
use super::requests::{list, with_api};
use super::{Case, Cost, Session, call, repeat};

pub(super) const CASES: &[Case] = &[
    ("`check_contract`: operations in a sweep", 100, sweep),
    ("`check_contract`: items in the reply, all wrong", 10_000, wrong_items),
    ("`generate_contract_test`: operations", 1_000, |programs, size| generate(programs, size, 1)),
    ("`generate_contract_test`: schemas", 200, |programs, size| generate(programs, 1, size)),
    ("`diff_openapi` and `classify_breaking`: changes", 500, classify),
    ("`find_consumers`: files that all call", 1_000, consumers),
];

fn start(programs: &Programs, scratch: &Scratch) -> Result<Session> {
    Session::start(scratch, &programs.server(Server::Contract), "SOLO")
}

/// Each operation lists items, which need an `id` and may have a field of each schema.
fn describe(scratch: &Scratch, operations: usize, schemas: usize) -> Result<()> {
    let mut parts = Map::new();
    let mut fields = json!({"id": {"type": "integer"}});
    for part in 0..schemas {
        let schema = json!({"type": "object", "properties": {"name": {"type": "string"}}});
        parts.insert(format!("Part{part}"), schema);
        fields[format!("part{part}")] = json!({"$ref": format!("#/components/schemas/Part{part}")});
    }
    parts
        .insert("Item".into(), json!({"type": "object", "required": ["id"], "properties": fields}));

    let schema = json!({"type": "array", "items": {"$ref": "#/components/schemas/Item"}});
    let reply = json!({"description": "", "content": {"application/json": {"schema": schema}}});
    let mut paths = Map::new();
    for operation in 0..operations {
        paths.insert(format!("/items{operation}"), json!({"get": {"responses": {"200": reply}}}));
    }
    let spec = json!({"openapi": "3.1.0", "paths": paths, "components": {"schemas": parts}});
    scratch.write("openapi.yaml", spec.to_string())
}

fn sweep(programs: &Programs, operations: usize) -> Result<Cost> {
    let (_api, scratch) = with_api(list(3))?;
    describe(&scratch, operations, 10)?;
    Cost::of_calls(&mut start(programs, &scratch)?, |server| {
        let swept = call(server, "check_contract", json!({}))?;
        ensure!(swept["checked_count"] == operations, "some were left out: {swept}");
        Ok(())
    })
}

fn wrong_items(programs: &Programs, count: usize) -> Result<Cost> {
    let (_api, scratch) = with_api(Value::Array(vec![json!({"id": "text"}); count]))?;
    describe(&scratch, 1, 10)?;
    Cost::of_calls(&mut start(programs, &scratch)?, |server| {
        repeat(server, 5, "check_contract", json!({"endpoint": "GET /items0"}))
    })
}

fn generate(programs: &Programs, operations: usize, schemas: usize) -> Result<Cost> {
    let (_api, scratch) = with_api(list(3))?;
    describe(&scratch, operations, schemas)?;
    Cost::of_calls(&mut start(programs, &scratch)?, |server| {
        repeat(server, 10, "generate_contract_test", json!({"endpoint": "GET /items0"}))
    })
}

/// Half of the operations are removed, and every change is listed and explained.
fn classify(programs: &Programs, changes: usize) -> Result<Cost> {
    let scratch = Scratch::with_config("version: 1")?;
    scratch.write("old.json", description(2 * changes / 5).to_string())?;
    scratch.write("new.json", description(changes / 5).to_string())?;
    Cost::of_calls(&mut start(programs, &scratch)?, |server| {
        let mut offset = json!(0);
        while !offset.is_null() {
            let arguments = json!({"spec_a": "old.json", "spec_b": "new.json", "offset": offset});
            let mut page = call(server, "diff_openapi", arguments)?;
            for change in items(&page["changes"]) {
                call(server, "classify_breaking", json!({"change": change}))?;
            }
            offset = page["next_offset"].take();
        }
        Ok(())
    })
}

fn consumers(programs: &Programs, files: usize) -> Result<Cost> {
    let scratch = Scratch::with_config("version: 1")?;
    let code = "const order = api.get(`/orders/${id}`);\nshow(order.total);\n";
    for file in 0..files {
        scratch.write(format!("src/m{}/f{file}.ts", file / 25), code)?;
    }
    Cost::of_calls(&mut start(programs, &scratch)?, |server| {
        repeat(
            server,
            10,
            "find_consumers",
            json!({"endpoint": "GET /orders/{id}", "field": "total"}),
        )
    })
}
