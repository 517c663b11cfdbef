//! Checks of the project's own files, and of the installation.

use std::env;
use std::ffi::OsString;

use qarail_config::{Layout, Variables};
use qarail_context::{Code, Context};
use qarail_exec::Command;
use serde_json::Value;

use super::verdict::{Outcome, Verdict};
use crate::schema;
use crate::spec::Inspect;

/// The servers' programs.
pub(crate) const SERVERS: [&str; 4] =
    ["qarail-contract-mcp", "qarail-env-mcp", "qarail-tracker-mcp", "qarail-vcs-mcp"];

pub(super) fn config(context: &Context) -> Verdict {
    let file = context.config_file();
    let target = &context.config().target;
    if !file.exists() {
        let detail = format!("there is no `{}`, so every key has its default", file.display());
        return Verdict::warn(detail, "run `qarail init`");
    }
    let Layout { backend, frontend, tests, migrations, docs, .. } = &target.layout;
    let folders = [backend, frontend, tests, migrations, docs].into_iter().flatten();
    let seed = target.environment.seed_sql.as_deref();
    let paths =
        folders.map(String::as_str).filter(|folder| !folder.contains(['*', '?', '['])).chain(seed);
    let absent: Vec<_> = paths.filter(|path| !context.root().join(path).exists()).collect();
    if !absent.is_empty() {
        let detail = format!("it names paths that do not exist: `{}`", absent.join("`, `"));
        return Verdict::warn(detail, "mend `target.layout` or `target.environment.seed_sql`");
    }
    if let Ok(copy) = std::fs::read(file.with_file_name(schema::FILE))
        && serde_json::from_slice::<Value>(&copy).ok() != Some(schema::schema())
    {
        let detail = format!("`{}` is not that of this qarail", schema::FILE);
        return Verdict::warn(detail, format!("run `qarail schema > {}`", schema::FILE));
    }
    Verdict::ok(format!("`{}` is valid", file.display()))
}

/// A server that is not on the PATH is only a warning, since a client may be given its full path.
pub(crate) async fn servers(variables: &Variables) -> Verdict {
    const VERSION: &str = env!("CARGO_PKG_VERSION");
    let path = clients_path(variables);
    let mut lacking = Vec::new();
    for server in SERVERS {
        let output = Command::new(server).env("PATH", &path).arg("--version").output().await;
        let has_version = output.is_ok_and(|output| {
            output.stdout.text().split_whitespace().any(|word| word == VERSION)
        });
        if !has_version {
            lacking.push(server);
        }
    }
    if lacking.is_empty() {
        return Verdict::ok(format!("all four are on the PATH, at version {VERSION}"));
    }
    let detail = format!("the PATH has no version {VERSION} of `{}`", lacking.join("`, `"));
    Verdict::warn(detail, "install qarail, as with `pipx install`, and put it on the client's PATH")
}

/// The PATH that a client will have. `uvx` puts qarail's folder in front of it for one run only.
fn clients_path(variables: &Variables) -> OsString {
    let mut folders: Vec<_> = env::split_paths(variables.get("PATH").unwrap_or_default()).collect();
    if variables.get("UV").is_some()
        && let Some(first) = folders.first()
        && first.join("qarail").canonicalize().ok() == env::current_exe().ok()
    {
        folders.remove(0);
    }
    env::join_paths(folders).unwrap_or_default()
}

pub(super) async fn spec(context: &Context) -> Outcome {
    let path = context.config().target.layout.spec();
    let is_default = path == Layout::default().spec();
    let inspected = match context.unrecorded().call(Inspect(path.to_owned())).await {
        Err(error)
            if error.code() == Code::NotFound
                && is_default
                && !context.root().join(path).exists() =>
        {
            let environment = &context.config().target.environment;
            if environment.names_live_spec() {
                let live = environment.live_spec();
                return Ok(Verdict::skip(format!(
                    "none is saved, and the app's own is at `{live}`"
                )));
            }
            let next = "set `target.layout.spec`, or save the app's own OpenAPI document there";
            return Ok(Verdict::warn(format!("there is no `{path}` to hold the app to"), next));
        }
        inspected => inspected?,
    };
    let detail = format!("`{path}` has {inspected}");
    Ok(match inspected.warnings.first() {
        Some(first) => Verdict::warn(
            format!("{detail}, but {first}"),
            format!("mend it; `qarail diff {path} {path}` lists every warning"),
        ),
        None if inspected.operations == 0 => {
            Verdict::warn(detail, "set `target.layout.spec` to the document that has the `paths`")
        }
        None => Verdict::ok(detail),
    })
}
