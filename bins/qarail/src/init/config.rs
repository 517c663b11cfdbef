//! The text of a new `qarail.yaml`.
//!
//! A comment that starts with a capital is prose. Any other is a setting that works once its `# `
//! is removed. A setting is commented out in this way if a wrong guess could do harm.

use qarail_config::{Auth, Vcs};

use super::detect::{Compose, Detected, Remote};
use crate::spec::Login;
use crate::{import, schema};

pub(super) const PASSWORD_VARIABLE: &str = "APP_PASSWORD";
pub(super) const TOKEN_VARIABLE: &str = "APP_TOKEN";

pub(super) fn write(detected: &Detected) -> String {
    let mut target = Vec::new();
    if let Some(name) = &detected.name {
        target.push(format!("name: {}", scalar(name)));
    }
    target.extend(section("layout", layout(detected)));
    target.extend(section("environment", environment(detected)));
    target.extend(section("auth", auth(detected.login.as_ref())));
    target.push("# The test commands that agents may run.".to_owned());
    target.push("# tests: {api: {service: api, command: [pytest, -q]}}".to_owned());

    let ruleset =
        "ruleset: wire  # Old clients must still work; `declared` keeps all that is documented.";
    let mut lines = vec![
        format!("# yaml-language-server: $schema={}", schema::FILE),
        "# Every key is optional. After a change, run `qarail doctor`.".into(),
        "version: 1".into(),
    ];
    lines.extend(section("target", target));
    lines.extend(section("contract", vec![ruleset.into()]));
    lines.extend(section("vcs", vcs(detected.remote.as_ref())));
    lines.extend(section("tracker", tracker(detected)));
    lines.join("\n") + "\n"
}

fn layout(detected: &Detected) -> Vec<String> {
    let layout = &detected.layout;
    let parts = [
        ("backend", &layout.backend),
        ("frontend", &layout.frontend),
        ("tests", &layout.tests),
        ("migrations", &layout.migrations),
    ];
    let mut lines = Vec::new();
    for (key, folders) in parts {
        if !folders.is_empty() {
            lines.push(format!("{key}: {}", list(folders)));
        }
    }
    lines.push(match &detected.spec {
        Some(spec) => format!("spec: {}  # The published contract.", scalar(spec)),
        None => "# spec: openapi.yaml".to_owned(),
    });
    lines
}

fn environment(detected: &Detected) -> Vec<String> {
    let mut lines = vec![match &detected.compose {
        Compose::Default(file) => format!("mode: compose  # Runs {file}, beside your own stack."),
        Compose::Named(files) => format!("compose_file: {}", list(files)),
        Compose::None => "# api_url: http://127.0.0.1:8000".to_owned(),
    }];
    lines.push("# live_spec: /openapi.json".to_owned());
    if !matches!(detected.compose, Compose::None) {
        let command = detected.migrate.as_deref().map_or("[make, migrate]".to_owned(), list);
        lines.push("# Uncomment and check this if the app does not make its own tables.".into());
        lines.push(format!("# migrate: {{service: api, command: {command}}}"));
        if let Some(file) = &detected.seed {
            lines.push(format!("seed_sql: {}", scalar(file)));
        }
    }
    lines
}

fn auth(login: Option<&Login>) -> Vec<String> {
    let Some(login) = login else {
        return vec![
            "# If the app needs a token, uncomment these and set the variable.".to_owned(),
            "# mode: token".to_owned(),
            format!("# token_env: {TOKEN_VARIABLE}"),
        ];
    };
    let usual = Auth::default();
    let mut lines = vec![format!("login_endpoint: {}", scalar(&format!("POST {}", login.path)))];
    if login.is_form {
        lines.push("encoding: form".to_owned());
    }
    for (key, value, default) in [
        ("username_field", Some(&login.username_field), usual.username_field),
        ("password_field", Some(&login.password_field), usual.password_field),
        ("token_path", login.token_path.as_ref(), usual.token_path),
    ] {
        if let Some(value) = value
            && *value != default
        {
            lines.push(format!("{key}: {}", scalar(value)));
        }
    }
    lines.extend([
        "# To log in, uncomment these, name a test account, and set the variable.".to_owned(),
        "# mode: login".to_owned(),
        format!(
            "# roles: {{admin: {{username: you@example.com, password_env: {PASSWORD_VARIABLE}}}}}"
        ),
    ]);
    lines
}

fn vcs(remote: Option<&Remote>) -> Vec<String> {
    let backend = match remote.and_then(|remote| remote.host) {
        Some(host) => format!("backend: {}  # Needs {}.", host.backend, host.vendor.token_variable),
        None => {
            "backend: local  # Pushes, but opens no pull request; or `github`, `gitlab` or `gitea`."
                .to_owned()
        }
    };
    let name = remote.map_or(Vcs::default().remote, |remote| scalar(&remote.name));
    vec![backend, format!("remote: {name}")]
}

fn tracker(detected: &Detected) -> Vec<String> {
    let local = "backend: local  # `qarail ticket list` shows them";
    let mut lines = match &detected.remote {
        Some(Remote { host: Some(host), repository: Some(repository), .. })
            if !detected.has_old_tickets =>
        {
            vec![
                format!("{local}; or `{}`, with these two:", host.backend),
                format!("# project: {repository}"),
                format!("# security_project: {repository}-security  # A private repository."),
            ]
        }
        _ => vec![format!("{local}; or `jira`, `github`, `gitlab` or `gitea`.")],
    };
    if detected.has_old_tickets {
        lines.push(format!("project: {}  # As in .qaas, for `qarail import`.", import::PROJECT));
        lines.push(format!("security_project: {}", import::SECURITY_PROJECT));
    }
    lines
}

fn section(key: &str, lines: Vec<String>) -> impl Iterator<Item = String> {
    [format!("{key}:")].into_iter().chain(lines.into_iter().map(|line| format!("  {line}")))
}

fn list(items: &[String]) -> String {
    let items: Vec<_> = items.iter().map(|item| scalar(item)).collect();
    format!("[{}]", items.join(", "))
}

/// `text` as YAML, in quotes unless it can only be read as itself.
fn scalar(text: &str) -> String {
    let is_plain = text.trim_start_matches('-').starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-./ ".contains(c))
        && !text.ends_with(' ')
        && !super::files::is_among(text, "true false null yes no on off y n");
    if is_plain { text.to_owned() } else { double_quoted(text) }
}

/// `text` as a string on one line, which YAML and TOML read alike.
pub(super) fn double_quoted(text: &str) -> String {
    let escape = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        ' '..='~' => c.to_string(),
        _ if c.is_alphanumeric() => c.to_string(),
        _ => format!("\\U{:08X}", u32::from(c)),
    };
    format!("\"{}\"", String::from_iter(text.chars().map(escape)))
}
