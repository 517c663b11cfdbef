//! `find_consumers` beside ripgrep, on a generated tree.

use std::time::Instant;

use anyhow::{Context, Result, ensure};
use qarail_testkit::{Programs, Scratch, Server};
use serde_json::json;

use super::median;

const FILES: usize = 20_000;
/// One file in this many calls the endpoint, and as many again nearly do.
const CALLER_EVERY: usize = 100;
const ROUNDS: usize = 21;

const SPEC: &str = "openapi: 3.1.0\npaths: {'/v1/orders/{id}': {get: {operationId: getOrder}}}";
/// The same callers, as one would ask ripgrep for them.
const PATTERN: &str = r"/v1/orders/\$\{[^}]*\}`|\b(getOrder|GetOrder|get_order)\(";

pub(crate) async fn run(programs: &Programs) -> Result<()> {
    let scratch = tree()?;
    let client = scratch.server(programs.server(Server::Contract)).start().await?;
    let mut ours = Vec::new();
    let mut theirs = Vec::new();
    for _ in 0..ROUNDS {
        let started = Instant::now();
        let reply =
            client.call("find_consumers", json!({"endpoint": "GET /v1/orders/{id}"})).await?;
        ours.push(started.elapsed());

        let started = Instant::now();
        let output = scratch.command("rg").args(["--line-number", PATTERN, "."]).output();
        theirs.push(started.elapsed());
        let output = output.context("this needs ripgrep, as `rg`")?;
        let lines = String::from_utf8_lossy(&output.stdout).lines().count();
        ensure!(lines > 0, "ripgrep found nothing");
        ensure!(reply["total"] == lines, "{} callers, but {lines} lines", reply["total"]);
    }

    let ours = median(ours);
    let theirs = median(theirs);
    println!("{FILES} files, {} callers, median of {ROUNDS} rounds", FILES / CALLER_EVERY);
    println!("find_consumers  {ours:.1?}, through an MCP client");
    println!("ripgrep         {theirs:.1?}");
    println!("ratio           {:.2} (goal: at most 1.5)", ours.div_duration_f64(theirs));
    Ok(())
}

/// Source files of about 5 KB, all of which both programs have to read.
fn tree() -> Result<Scratch> {
    let scratch = Scratch::empty()?;
    scratch.git(&["init", "--quiet"])?;
    scratch.write(".gitignore", "*.log\n/out\n")?;
    scratch.write("openapi.yaml", SPEC)?;
    for file in 0..FILES {
        let function = |n| {
            format!(
                "export async function load{file}x{n}(api, id) {{\n  \
                 const reply = await api.get(`/v1/things{n}/${{id}}`);\n  \
                 return reply.items.filter((item) => item.border > {n});\n}}\n\n"
            )
        };
        let mut code: String = (0..32).map(function).collect();
        code += match file % (2 * CALLER_EVERY) {
            0 => "api.get(`${base}/v1/orders/${id}`);\n",
            CALLER_EVERY => "client.getOrder(id);\n",
            n if n % CALLER_EVERY == 1 => "api.get(`/v1/orders-archive/${id}`);\n",
            n if n % 10 == 2 => "const orders = new Map();\n",
            _ => "",
        };
        scratch.write(format!("packages/p{}/src/m{}/f{file}.ts", file / 500, file / 20), code)?;
    }
    Ok(scratch)
}
