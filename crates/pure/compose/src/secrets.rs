use std::collections::BTreeSet;

use crate::Model;
use crate::model::{has_word, unescape};

impl Model {
    /// The passwords, tokens and keys in the services' variables, build arguments and commands.
    pub fn secrets(&self) -> BTreeSet<String> {
        let mut secrets = BTreeSet::new();
        for service in self.services.values() {
            let arguments = service.build.iter().flat_map(|build| &build.args);
            for (name, value) in service.environment.iter().chain(arguments) {
                secrets.extend(in_setting(name, &unescape(value.as_deref().unwrap_or_default())));
            }
            let words = service.command.iter().flatten().flat_map(|it| it.split_whitespace());
            let mut option = "";
            for word in words {
                let (name, value) = word.split_once('=').unwrap_or((option, word));
                if !value.starts_with(['-', '$']) {
                    secrets.extend(in_setting(name, &unescape(value)));
                }
                option = if word.starts_with("--") && !word.contains('=') { word } else { "" };
            }
        }
        secrets
    }
}

/// `text` without the value of any `NAME=value` whose name says that it is a secret.
///
/// This catches a password such as `postgres`, which is too common a word to be masked everywhere.
pub fn mask_settings(text: &str) -> String {
    let ends_value = |c: char| c.is_whitespace() || c == ';' || c == '&';
    let mask = |pair: &str| match pair.split_once('=') {
        Some((name, value)) if names_a_secret(name) => {
            format!("{name}=[redacted]{}", value.trim_start_matches(|c| !ends_value(c)))
        }
        _ => pair.to_owned(),
    };
    text.split_inclusive(ends_value).map(mask).collect()
}

/// The secrets in one setting: all of `value` if `name` says so, and the passwords inside it.
pub(crate) fn in_setting(name: &str, value: &str) -> Vec<String> {
    let mut secrets = Vec::new();
    if names_a_secret(name) {
        secrets.push(value);
    }
    for (_, rest) in value.split_whitespace().filter_map(|word| word.split_once("://")) {
        let password = rest.rsplit_once('@').and_then(|(user, _)| user.split_once(':'));
        secrets.extend(password.map(|(_, password)| password));
    }
    // Connection strings, such as `Host=db;Password=x` and `jdbc:…?password=x`.
    let pairs = value.split([';', '&', '?', ' ']).filter_map(|pair| pair.split_once('='));
    secrets.extend(pairs.filter(|(name, _)| names_a_secret(name)).map(|(_, value)| value));
    secrets.into_iter().filter(|secret| !secret.is_empty()).map(str::to_owned).collect()
}

fn names_a_secret(name: &str) -> bool {
    const ENDINGS: &[&str] =
        &["password", "passwd", "passphrase", "requirepass", "secret", "apikey"];
    const WORDS: &[&str] = &["pass", "pwd", "token", "key", "credentials"];
    // Settings about a secret, such as `PASSWORD_FILE` or `TOKEN_TTL`.
    const ABOUT: &[&str] = &[
        "file",
        "path",
        "dir",
        "url",
        "name",
        "header",
        "prefix",
        "length",
        "ttl",
        "seconds",
        "minutes",
        "days",
        "enabled",
        "empty",
        "algorithm",
        "encryption",
    ];
    let lower = name.to_lowercase();
    let last = lower.rsplit(['_', '-', '.']).next().unwrap_or_default();
    let is_secret = ENDINGS.iter().any(|word| lower.contains(word)) || has_word(name, WORDS);
    is_secret && !ABOUT.contains(&last) && !has_word(name, &["allow"]) && name != "PWD"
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
        });
        let services = json!({
            "api": {"environment": environment, "build": {"args": {"NPM_TOKEN": "pass5"}}},
            "cache": {"command": ["redis-server", "--requirepass", "pass6", "--port", "6380"]},
        });
        let secrets = model(json!({"services": services})).secrets();
        assert_eq!(Vec::from_iter(secrets), ["p@ss2", "pa$s1", "pass3", "pass4", "pass5", "pass6"]);
    }
}
