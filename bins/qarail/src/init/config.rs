//! The settings that `init` writes for what it has found.
//!
//! A setting is only suggested, in a comment, if a wrong guess could do harm.

use qarail_config::{Auth, Vcs};

use super::application::Command;
use super::detect::{Compose, Detected, Remote};
use super::draft::Draft;
use super::draft::Entry::{self, Nothing, Setting, Suggestion};
use super::record::Basis::{self, Read};
use crate::spec::Login;
use crate::{import, schema};

pub(super) const PASSWORD_VARIABLE: &str = "QARAIL_PASSWORD";
pub(super) const TOKEN_VARIABLE: &str = "QARAIL_TARGET_TOKEN";

/// The keys that several steps of `init` write or ask about.
pub(super) mod key {
    pub(crate) const MODE: &str = "target.environment.mode";
    pub(crate) const START: &str = "target.environment.start";
    pub(crate) const FOLDER: &str = "target.environment.folder";
    pub(crate) const COMPOSE_FILE: &str = "target.environment.compose_file";
    pub(crate) const SERVICES: &str = "target.environment.services";
    pub(crate) const API_URL: &str = "target.environment.api_url";
    pub(crate) const MIGRATE: &str = "target.environment.migrate";
    pub(crate) const HEALTH_PATH: &str = "target.environment.health_path";
    pub(crate) const LIVE_SPEC: &str = "target.environment.live_spec";
    pub(crate) const LOGIN_ENDPOINT: &str = "target.auth.login_endpoint";
    pub(crate) const AUTH_MODE: &str = "target.auth.mode";
    pub(crate) const ROLES: &str = "target.auth.roles";
    pub(crate) const TESTS: &str = "target.tests";
}

/// A new file.
pub(super) fn create(detected: &Detected) -> Draft {
    let heading = format!(
        "# yaml-language-server: $schema={}\n\
         # Every key is optional. After a change, run `qarail doctor`.\n\
         version: 1\n",
        schema::FILE
    );
    let mut draft = Draft::new(&heading, true);
    // The name and the tracker are never updated, since tickets depend on them.
    draft.put("target.name", detected.name.as_deref().map(scalar), Read);
    target(&mut draft, detected);
    let ruleset = "wire  # Old clients must still work; `declared` keeps all that is documented.";
    draft.put("contract.ruleset", Setting(ruleset.into()), Read);
    vcs(&mut draft, detected.remote.as_ref());
    tracker(&mut draft, detected);
    draft
}

/// Brings a file that `init` made up to date.
pub(super) fn update(draft: &mut Draft, detected: &Detected) {
    target(draft, detected);
    // A host that is not recognised may only be out of reach now.
    if detected.remote.as_ref().is_some_and(|remote| remote.host.is_some()) {
        vcs(draft, detected.remote.as_ref());
    }
}

fn target(draft: &mut Draft, detected: &Detected) {
    layout(draft, detected);
    if !draft.is_persons(key::START) && !draft.was_tried(key::START) {
        environment(draft, detected);
    }
    if !draft.is_persons(key::LOGIN_ENDPOINT) && !draft.is_persons(key::AUTH_MODE) {
        match &detected.login {
            Some(found) => {
                login(draft, found, Read);
                suggest_account(draft, None, Read);
            }
            None => suggest_token(draft),
        }
    }
    let tests = "{api: {service: api, command: [pytest, -q]}}  # The commands that agents may run.";
    draft.put(key::TESTS, Suggestion(tests.into()), Read);
}

fn layout(draft: &mut Draft, detected: &Detected) {
    let layout = &detected.layout;
    for (key, folders) in [
        ("target.layout.backend", &layout.backend),
        ("target.layout.frontend", &layout.frontend),
        ("target.layout.tests", &layout.tests),
        ("target.layout.migrations", &layout.migrations),
    ] {
        draft.put(key, (!folders.is_empty()).then(|| list(folders)), Read);
    }
    let spec = match &detected.spec {
        Some(spec) => Setting(format!("{}  # The published contract.", scalar(spec))),
        None => Suggestion("openapi.yaml".into()),
    };
    draft.put("target.layout.spec", spec, Read);
}

fn environment(draft: &mut Draft, detected: &Detected) {
    let (mode, files, api_url) = match &detected.compose {
        Compose::Default => (compose_mode(), Nothing, Nothing),
        Compose::Named(files) => (Nothing, Setting(list(files)), Nothing),
        Compose::None => (Nothing, Nothing, Suggestion("http://127.0.0.1:8000".into())),
    };
    draft.put(key::MODE, mode, Read);
    draft.put(key::COMPOSE_FILE, files, Read);
    draft.put(key::API_URL, api_url, Read);
    draft.put(key::LIVE_SPEC, Suggestion("/openapi.json".into()), Read);

    let (mut migrate, mut seed) = (Nothing, None);
    if !matches!(detected.compose, Compose::None) {
        let usual = Command::new("", "make migrate");
        let command = detected.migrations.first().unwrap_or(&usual);
        let remark = "If the app does not make its own tables.";
        migrate = Suggestion(format!("{}  # {remark}", in_service(Some("api"), &command.words)));
        seed = detected.seed.as_deref().map(scalar);
    }
    draft.put(key::MIGRATE, migrate, Read);
    draft.put("target.environment.seed_sql", seed, Read);
}

pub(super) fn compose_mode() -> Entry {
    Setting("compose  # It runs beside your own stack.".into())
}

/// The request that logs in. Without a `mode`, it is never sent.
pub(super) fn login(draft: &mut Draft, login: &Login, basis: Basis) {
    let usual = Auth::default();
    draft.put(key::LOGIN_ENDPOINT, Setting(scalar(&format!("POST {}", login.path))), basis);
    draft.put("target.auth.encoding", login.is_form.then(|| "form".to_owned()), basis);
    for (key, value, default) in [
        ("target.auth.username_field", Some(&login.username_field), usual.username_field),
        ("target.auth.password_field", Some(&login.password_field), usual.password_field),
        ("target.auth.token_path", login.token_path.as_ref(), usual.token_path),
    ] {
        draft.put(key, value.filter(|value| **value != default).map(|it| scalar(it)), basis);
    }
    draft.put("target.auth.token_env", Nothing, basis);
}

pub(super) fn suggest_account(draft: &mut Draft, username: Option<&str>, basis: Basis) {
    let remark = "To log in, uncomment this and `roles`, and set the variable.";
    draft.put(key::AUTH_MODE, Suggestion(format!("login  # {remark}")), basis);
    let roles = roles(username.unwrap_or("you@example.com"));
    draft.put(key::ROLES, Suggestion(roles), basis);
}

fn suggest_token(draft: &mut Draft) {
    let remark = "If the app needs one, uncomment this and `token_env`, and set the variable.";
    draft.put(key::AUTH_MODE, Suggestion(format!("token  # {remark}")), Read);
    draft.put("target.auth.token_env", Suggestion(TOKEN_VARIABLE.into()), Read);
    draft.put(key::ROLES, Nothing, Read);
}

pub(super) fn roles(username: &str) -> String {
    format!("{{admin: {{username: {}, password_env: {PASSWORD_VARIABLE}}}}}", scalar(username))
}

fn vcs(draft: &mut Draft, remote: Option<&Remote>) {
    let backend = match remote.and_then(|remote| remote.host) {
        Some(host) => format!("{}  # Needs {}.", host.backend, host.vendor.token_variable),
        None => {
            "local  # Pushes, but opens no pull request; or `github`, `gitlab` or `gitea`.".into()
        }
    };
    draft.put("vcs.backend", Setting(backend), Read);
    let name = remote.map_or(Vcs::default().remote, |remote| scalar(&remote.name));
    draft.put("vcs.remote", Setting(name), Read);
}

fn tracker(draft: &mut Draft, detected: &Detected) {
    let mut others = "or `jira`, `github`, `gitlab` or `gitea`.".to_owned();
    let (mut project, mut security_project) = (Nothing, Nothing);
    if detected.has_old_tickets {
        project = Setting(format!("{}  # As in .qaas, for `qarail import`.", import::PROJECT));
        security_project = Setting(import::SECURITY_PROJECT.into());
    } else if let Some(Remote { host: Some(host), repository: Some(repository), .. }) =
        &detected.remote
    {
        others = format!("or `{}`, with these two:", host.backend);
        project = Suggestion(repository.clone());
        security_project = Suggestion(format!("{repository}-security  # A private repository."));
    }
    let backend = format!("local  # `qarail ticket list` shows them; {others}");
    draft.put("tracker.backend", Setting(backend), Read);
    draft.put("tracker.project", project, Read);
    draft.put("tracker.security_project", security_project, Read);
}

/// A command that runs in the container of `service`, or else on this machine.
pub(super) fn in_service(service: Option<&str>, command: &[String]) -> String {
    match service {
        Some(service) => format!("{{service: {}, command: {}}}", scalar(service), list(command)),
        None => format!("{{command: {}}}", list(command)),
    }
}

pub(super) fn list(items: &[String]) -> String {
    let items: Vec<_> = items.iter().map(|item| scalar(item)).collect();
    format!("[{}]", items.join(", "))
}

/// `text` as YAML, in quotes unless it can only be read as itself.
pub(super) fn scalar(text: &str) -> String {
    let first_word = text.trim_start_matches(['-', '/']);
    let is_plain = first_word.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-./@ ".contains(c))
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
