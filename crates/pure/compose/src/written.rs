//! Settings as people write them, in `.env` and compose files. Reading these needs no Docker.

use std::collections::BTreeSet;

use serde_yaml::Value;

use crate::secrets::{self, Setting};

/// Whether Compose would look at a file of this `name`, or people would pass it one.
pub fn is_compose_file(name: &str) -> bool {
    (name.starts_with("compose") || name.starts_with("docker-compose"))
        && (name.ends_with(".yaml") || name.ends_with(".yml"))
}

/// The name and the value of each variable in the `text` of a `.env` file.
pub fn variables(text: &str) -> Vec<(&str, &str)> {
    let mut variables = Vec::new();
    for line in text.lines().map(str::trim).filter(|line| !line.starts_with('#')) {
        let Some((name, value)) = line.split_once('=') else { continue };
        let value = value.trim();
        let quoted =
            ['"', '\''].into_iter().find_map(|quote| value.strip_prefix(quote)?.split_once(quote));
        let value = match quoted {
            Some((inside, _)) => inside,
            None => value.split(" #").next().unwrap_or(value).trim_end(),
        };
        variables.push((name.strip_prefix("export ").unwrap_or(name).trim(), value));
    }
    variables
}

/// The variables that Compose takes from its own environment for the compose file `text`: those
/// that are interpolated, and those that a service lists with no value.
pub fn variables_taken(text: &str) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    let Ok(mut document) = qarail_yaml::from_str::<Value>(text) else { return names };
    let _ = document.apply_merge();

    // Written out again it has no comments, and `$$` is a dollar sign that stays one.
    let source = serde_yaml::to_string(&document).unwrap_or_default().replace("$$", "");
    for after_dollar in source.split('$').skip(1) {
        let from_name = after_dollar.strip_prefix('{').unwrap_or(after_dollar);
        names.extend(from_name.split(|c| !is_in_name(c)).next().map(str::to_owned));
    }
    for service in items(&document["services"]) {
        for list in [&service["environment"], &service["build"]["args"]] {
            for (name, value) in list.as_mapping().into_iter().flatten() {
                if value.is_null() {
                    names.extend(name.as_str().map(str::to_owned));
                }
            }
            for item in list.as_sequence().into_iter().flatten() {
                names.extend(item.as_str().map(str::to_owned));
            }
        }
    }
    for secret in items(&document["secrets"]) {
        names.extend(secret["environment"].as_str().map(str::to_owned));
    }
    names.retain(|name| {
        name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(is_in_name)
    });
    names
}

fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// The secrets in the `text` of a `.env` file.
pub fn secrets_of_env_file(text: &str) -> BTreeSet<String> {
    secrets_of(variables(text))
}

/// The secrets in the `text` of a file that Compose mounts as one: all of it, and its long lines.
pub fn secrets_of_secret_file(text: &str) -> BTreeSet<String> {
    let mut secrets = secrets_of_env_file(text);
    secrets.insert(text.trim().to_owned());
    let is_key_line = |line: &&str| line.len() >= 40 && !line.contains(' ');
    secrets.extend(text.lines().map(str::trim).filter(is_key_line).map(str::to_owned));
    secrets
}

fn secrets_of<'a>(variables: impl IntoIterator<Item = (&'a str, &'a str)>) -> BTreeSet<String> {
    let mut settings = Vec::new();
    for (name, value) in variables {
        settings.push(Setting { name, value: with_defaults(value) });
    }
    let mut secrets = secrets::find(&settings);
    secrets.retain(|secret| !secret.contains("${"));
    secrets
}

/// `value` with the default of each `${NAME:-default}` in its place.
fn with_defaults(value: &str) -> String {
    let mut filled = String::new();
    let mut rest = value;
    while let Some((before, after)) = rest.split_once("${")
        && let Some((inside, tail)) = after.split_once('}')
    {
        filled += before;
        match inside.split_once('-').filter(|_| !inside.contains('?')) {
            Some((_, default)) => filled += default,
            None => filled += &format!("${{{inside}}}"),
        }
        rest = tail;
    }
    (filled + rest).replace("$$", "$")
}

/// What a compose file says of secrets. Its paths start at its folder.
#[derive(Default)]
#[expect(missing_debug_implementations, reason = "it holds passwords")]
pub struct ComposeFile {
    /// Those that are written in it.
    pub secrets: BTreeSet<String>,
    /// The files of variables that its services read.
    pub env_files: BTreeSet<String>,
    /// The files of its `secrets`.
    pub secret_files: BTreeSet<String>,
}

impl ComposeFile {
    /// Reads what it can of `text`. Compose starts nothing from a file that is not YAML.
    pub fn parse(text: &str) -> Self {
        let mut file = Self::default();
        let Ok(mut document) = qarail_yaml::from_str::<Value>(text) else { return file };
        let _ = document.apply_merge();

        let mut settings = Vec::new();
        let mut commands = Vec::new();
        for service in items(&document["services"]) {
            for list in [&service["environment"], &service["build"]["args"]] {
                settings.extend(pairs(list));
            }
            let words = items(&service["command"]).into_iter().filter_map(Value::as_str);
            commands.extend(secrets::of_command(words.flat_map(str::split_whitespace)));
            for entry in items(&service["env_file"]) {
                file.env_files.extend(entry.as_str().or(entry["path"].as_str()).map(str::to_owned));
            }
        }
        for secret in items(&document["secrets"]) {
            file.secret_files.extend(secret["file"].as_str().map(str::to_owned));
        }
        file.secrets = secrets_of(settings.iter().map(|(name, value)| (*name, value.as_str())));
        file.secrets.extend(secrets::find(&commands));
        file
    }
}

/// The values of a mapping, the items of a list, or else `value` itself.
fn items(value: &Value) -> Vec<&Value> {
    if let Some(mapping) = value.as_mapping() {
        return mapping.values().collect();
    }
    value.as_sequence().map_or_else(|| vec![value], |items| items.iter().collect())
}

/// Compose takes variables as a mapping, or as a list of `NAME=value`.
fn pairs(list: &Value) -> Vec<(&str, String)> {
    let mut pairs = Vec::new();
    for (name, value) in list.as_mapping().into_iter().flatten() {
        let text =
            value.as_str().map(str::to_owned).or(value.as_u64().map(|number| number.to_string()));
        pairs.extend(name.as_str().zip(text));
    }
    for item in list.as_sequence().into_iter().flatten() {
        if let Some((name, value)) = item.as_str().and_then(|item| item.split_once('=')) {
            pairs.push((name, value.to_owned()));
        }
    }
    pairs
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_env_file_gives_its_secrets_and_no_plain_setting() {
        let text = "export DB_PASSWORD='a b#1' # was 'x'\r\n# OLD_PASSWORD=gone\nURL=redis://:pw%402@cache # the cache\n\
                    SESSION_KEY=user_id\nPASSWORD_RESET_TIMEOUT=259200\nSECRET_KEY=${OTHER}\n";
        assert_eq!(Vec::from_iter(secrets_of_env_file(text)), ["a b#1", "pw%402", "pw@2"]);
    }

    #[test]
    fn a_compose_file_gives_its_own_secrets_and_names_the_files_with_more() {
        let file = ComposeFile::parse(
            "x-base: &base {environment: ['API_TOKEN=${TOKEN:-tok-1}']}
services:
  api: {<<: *base, env_file: [a.env, {path: b.env}]}
  cache: {command: redis-server --requirepass pw-2, environment: {DB_PASSWORD: '${PW:?set-it}'}}
secrets: {db: {file: ./db.txt}}",
        );
        assert_eq!(Vec::from_iter(file.secrets), ["pw-2", "tok-1"]);
        assert_eq!(Vec::from_iter(file.env_files), ["a.env", "b.env"]);
        assert_eq!(Vec::from_iter(file.secret_files), ["./db.txt"]);
    }
}
