//! From the file's bytes to a checked [`Config`].

use serde::de::{DeserializeOwned, IntoDeserializer};
use serde_yaml::Value;

use crate::{Config, ConfigError, Variables, agents};

/// Text that is copied from a web page has these, and YAML takes them for letters.
const NO_BREAK_SPACE: char = '\u{a0}';

impl Config {
    /// Reads the file's contents, adds the stock agents, and applies the variables that override
    /// settings. No file is the same as an empty one.
    pub fn parse(file: &[u8], variables: &Variables) -> Result<Self, ConfigError> {
        let (text, ..) = encoding_rs::UTF_8.decode(file);
        let mut document: Value =
            serde_yaml::from_str(&text).map_err(|error| not_yaml(&error, &text))?;
        document.apply_merge().map_err(ConfigError::malformed)?;
        refuse_garbled_text(&document, &text)?;
        let has_empty_key = find(&document, &|value| value.is_null().then_some(())).is_some();
        agents::add_stock(&mut document)?;
        drop_empty_keys(&mut document);

        let mut config: Self =
            serde_path_to_error::deserialize(document).map_err(|error| locate(&error, &text))?;
        if has_empty_key {
            refuse_unknown_empty_key(&text)?;
        }
        if let Some(version) = config.version.filter(|version| *version != 1) {
            return Err(ConfigError::Version(version));
        }
        config.refuse_misspelt_tokens()?;
        config.target.environment.settle(variables)?;
        config.target.auth.settle()?;
        config.vcs.settle(variables)?;
        config.tracker.settle(variables, &config.vcs)?;
        Ok(config)
    }
}

fn not_yaml(error: &serde_yaml::Error, text: &str) -> ConfigError {
    let line = text.lines().position(|line| line.contains(NO_BREAK_SPACE));
    let cause = line.map(|index| format!("; line {} has a no-break space", index + 1));
    ConfigError::Malformed(format!("{error}{}", cause.unwrap_or_default()))
}

/// The first answer that `test` gives for a scalar in `value`.
fn find<'v, T>(value: &'v Value, test: &impl Fn(&'v Value) -> Option<T>) -> Option<T> {
    match value {
        Value::Mapping(mapping) => mapping.values().find_map(|value| find(value, test)),
        Value::Sequence(items) => items.iter().find_map(|item| find(item, test)),
        scalar => test(scalar),
    }
}

/// Read as it stands, a forbidden path that an editor has garbled would forbid nothing.
fn refuse_garbled_text(document: &Value, text: &str) -> Result<(), ConfigError> {
    let garbled = find(document, &|value| match value.as_str()? {
        value if value.contains(char::REPLACEMENT_CHARACTER) => {
            Some((value, "is not UTF-8, so save the file as UTF-8"))
        }
        value if value.starts_with(['“', '‘']) && value.ends_with(['”', '’']) => {
            Some((value, "is in curly quotes, which YAML takes for part of it"))
        }
        value if value.trim_matches(NO_BREAK_SPACE) != value => {
            Some((value, "starts or ends with a no-break space"))
        }
        _ => None,
    });
    let Some((value, problem)) = garbled else { return Ok(()) };
    let line = text.lines().position(|line| line.contains(value));
    let place = line.map(|index| format!(" at line {}", index + 1)).unwrap_or_default();
    Err(ConfigError::Malformed(format!("a value{place} {problem}")))
}

/// A key with nothing after it means its default.
fn drop_empty_keys(value: &mut Value) {
    if let Value::Mapping(mapping) = value {
        mapping.retain(|_, value| !value.is_null());
        mapping.values_mut().for_each(drop_empty_keys);
    }
}

/// Such a key was dropped before the typed reading could refuse it.
fn refuse_unknown_empty_key(text: &str) -> Result<(), ConfigError> {
    let is_unknown = |message: &str| message.contains("unknown field") && !message.contains("`<<`");
    match serde_yaml::from_str::<Config>(text) {
        Err(error) if is_unknown(&error.to_string()) => Err(ConfigError::malformed(error)),
        _ => Ok(()),
    }
}

/// A merged document has no lines, so the text is read again to find the same fault there.
fn locate(error: &serde_path_to_error::Error<serde_yaml::Error>, text: &str) -> ConfigError {
    let line = serde_yaml::from_str::<Config>(text)
        .err()
        .filter(|twin| twin.to_string().contains(&error.inner().to_string()))
        .and_then(|twin| Some(format!(" at line {}", twin.location()?.line())));
    ConfigError::Malformed(format!("{error}{}", line.unwrap_or_default()))
}

/// The setting that the variable `name` chooses, where it is set.
pub(crate) fn choice<T: DeserializeOwned>(
    variables: &Variables,
    name: &'static str,
) -> Result<Option<T>, ConfigError> {
    let Some(value) = variables.get(name) else { return Ok(None) };
    T::deserialize(value.trim().to_lowercase().into_deserializer())
        .map(Some)
        .map_err(|cause: serde::de::value::Error| ConfigError::variable(name, cause))
}
