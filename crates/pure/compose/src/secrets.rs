//! Finding and masking the secrets in a project's settings.

use std::collections::BTreeSet;

use percent_encoding::percent_decode_str;

use crate::Model;
use crate::model::{has_word, unescape};

/// A variable, build argument or command-line option, whose value may hold a secret.
pub(crate) struct Setting<'a> {
    pub(crate) name: &'a str,
    pub(crate) value: String,
}

impl Model {
    /// The passwords, tokens and keys in the services' variables, build arguments and commands.
    pub fn secrets(&self) -> BTreeSet<String> {
        let mut settings = Vec::new();
        for service in self.services.values() {
            for (name, value) in service.variables_and_build_args() {
                let value = unescape(value.as_deref().unwrap_or_default());
                settings.push(Setting { name, value });
            }
            settings.extend(of_command(service.command_words()));
        }
        find(&settings)
    }
}

/// The options among the `words` of a command.
pub(crate) fn of_command<'a>(words: impl Iterator<Item = &'a str>) -> Vec<Setting<'a>> {
    let mut settings = Vec::new();
    // A value is given either as `--name=value` or in the word after `--name`.
    let mut option = "";
    for word in words {
        let (name, value) = word.split_once('=').unwrap_or((option, word));
        if !value.starts_with(['-', '$']) {
            settings.push(Setting { name, value: unescape(value) });
        }
        option = if word.starts_with("--") && !word.contains('=') { word } else { "" };
    }
    settings
}

/// `text` without the value of any `NAME=value` whose name says that it is a password.
///
/// This catches a password such as `postgres`, which is too common a word to be masked everywhere.
pub fn mask_settings(text: &str) -> String {
    let ends_value = |c: char| c.is_whitespace() || c == ';' || c == '&';
    let mask = |pair: &str| match pair.split_once('=') {
        Some((name, value)) if names_a_password(name) => {
            format!("{name}=[redacted]{}", value.trim_start_matches(|c| !ends_value(c)))
        }
        _ => pair.to_owned(),
    };
    text.split_inclusive(ends_value).map(mask).collect()
}

/// The secrets in one setting: all of `value` if `name` says so, and the passwords inside it.
fn in_setting(name: &str, value: &str) -> Vec<String> {
    let mut secrets = Vec::new();
    let mut decoded = Vec::new();
    if is_secret(name, value) {
        secrets.push(value);
    }
    // URLs, such as `postgresql://user:x@db`.
    for word in value.split_whitespace() {
        if let Some((_, rest)) = word.split_once("://")
            && let Some((user_info, _)) = rest.rsplit_once('@')
            && let Some((_, password)) = user_info.split_once(':')
        {
            secrets.push(password);
            decoded.push(percent_decode_str(password).decode_utf8_lossy().into_owned());
        }
    }
    // Connection strings, such as `Host=db;Password=x` and `jdbc:…?password=x`.
    for pair in value.split([';', '&', '?', ' ']) {
        if let Some((name, value)) = pair.split_once('=')
            && is_secret(name, value)
        {
            secrets.push(value);
        }
    }
    secrets
        .into_iter()
        .map(str::to_owned)
        .chain(decoded)
        .filter(|secret| !secret.is_empty())
        .collect()
}

/// The secrets in `settings`, except a password that is also the name of a user or a database.
/// Masking that everywhere would garble paths and addresses, and so give it away.
pub(crate) fn find(settings: &[Setting<'_>]) -> BTreeSet<String> {
    let public = settings.iter().filter(|setting| names_a_user_or_database(setting.name));
    let public: BTreeSet<_> = public.map(|setting| &setting.value).collect();
    let found = settings.iter().flat_map(|setting| in_setting(setting.name, &setting.value));
    found.filter(|secret| !public.contains(secret)).collect()
}

fn names_a_user_or_database(name: &str) -> bool {
    ["user", "username", "db", "database"].contains(&last_word(name).as_str())
}

fn is_secret(name: &str, value: &str) -> bool {
    const SECRET_KEYS: &[&str] =
        &["api", "access", "private", "signing", "encryption", "master", "app", "jwt", "license"];
    match last_word(name).as_str() {
        // Many a key is a plain name, such as that of a column or a cache entry.
        "key" if has_word(name, &["public", "publishable"]) => false,
        "key" => names_a_password(name) || has_word(name, SECRET_KEYS) || looks_random(value),
        "token" | "apikey" | "credentials" => true,
        _ => names_a_password(name),
    }
}

fn looks_random(value: &str) -> bool {
    let mut runs = value.split(|c: char| !c.is_ascii_alphanumeric());
    runs.any(|run| run.len() >= 12 && run.contains(|c: char| c.is_ascii_digit()))
}

fn names_a_password(name: &str) -> bool {
    const STEMS: &[&str] = &["password", "passwd", "passphrase", "requirepass", "secret"];
    // Settings about a password, such as `PASSWORD_FILE`.
    const ABOUT: &[&str] = &[
        "file",
        "path",
        "dir",
        "url",
        "name",
        "length",
        "hasher",
        "encryption",
        "timeout",
        "ttl",
        "expiry",
        "minutes",
        "hours",
        "seconds",
        "mode",
        "algorithm",
        "type",
        "policy",
        "enabled",
        "rounds",
        "host",
        "endpoint",
        "header",
        "field",
        "provider",
        "backend",
        "region",
    ];
    let lower = name.to_lowercase();
    let last = last_word(name);
    let is_password =
        STEMS.iter().any(|stem| lower.contains(stem)) || last == "pass" || last == "pwd";
    is_password && !ABOUT.contains(&last.as_str()) && name != "PWD"
}

pub(crate) fn last_word(name: &str) -> String {
    name.rsplit(['_', '-', '.']).next().unwrap_or_default().to_lowercase()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::model::tests::model;

    #[test]
    fn masks_a_weak_password_by_its_name() {
        assert_eq!(
            mask_settings("USER=shop DB_PASSWORD=shop\npassword=x;db=shop"),
            "USER=shop DB_PASSWORD=[redacted]\npassword=[redacted];db=shop"
        );
    }

    #[test]
    fn finds_passwords_wherever_projects_keep_them() {
        let environment = json!({
            "POSTGRES_PASSWORD": "pa$$s1",
            "DATABASE_URL": "postgresql://shop:p@ss2@db:5432/shop",
            "ConnectionStrings__Main": "Host=db;Password=pass3;Port=5432",
            "SECRET_KEY": "pass4",
            "POSTGRES_PASSWORD_FILE": "/run/secrets/db",
            "ACCESS_TOKEN_EXPIRE_MINUTES": "30",
            "KEYCLOAK_URL": "http://keycloak:8080/realm",
            "EMPTY_PASSWORD": null,
            "AUTH_TOKEN_TYPE": "Bearer",
            "MYSQL_USER": "northwind",
            "MYSQL_PASSWORD": "northwind",
        });
        let services = json!({
            "api": {"environment": environment, "build": {"args": {"NPM_TOKEN": "pass5"}}},
            "cache": {"command": ["redis-server", "--requirepass", "pass6", "--port", "6380"]},
        });
        let secrets = model(json!({"services": services})).secrets();
        assert_eq!(Vec::from_iter(secrets), ["p@ss2", "pa$s1", "pass3", "pass4", "pass5", "pass6"]);
    }
}
