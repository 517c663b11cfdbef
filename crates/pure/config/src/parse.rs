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
        let has_empty_key = contains_null(&document);
        agents::add_stock(&mut document)?;
        drop_empty_keys(&mut document);

        let mut config: Self = serde_path_to_error::deserialize(document)
            .map_err(|error| with_line_number(&error, &text))?;
        if has_empty_key {
            refuse_unknown_empty_key(&text)?;
        }
        if let Some(version) = config.version
            && version != 1
        {
            return Err(ConfigError::Version(version));
        }
        config.refuse_misspelt_tokens()?;
        config.target.environment.apply_variables(variables)?;
        config.target.auth.validate()?;
        config.vcs.apply_variables(variables)?;
        config.tracker.apply_variables(variables, &config.vcs)?;
        Ok(config)
    }
}

fn not_yaml(error: &serde_yaml::Error, text: &str) -> ConfigError {
    let line = text.lines().position(|line| line.contains(NO_BREAK_SPACE));
    let cause = line.map(|index| format!("; line {} has a no-break space", index + 1));
    ConfigError::Malformed(format!("{error}{}", cause.unwrap_or_default()))
}

fn contains_null(value: &Value) -> bool {
    match value {
        Value::Mapping(mapping) => mapping.values().any(contains_null),
        Value::Sequence(items) => items.iter().any(contains_null),
        scalar => scalar.is_null(),
    }
}

/// The first answer that `test` gives for a scalar in `value`.
fn find<'v, T>(value: &'v Value, test: &impl Fn(&'v Value) -> Option<T>) -> Option<T> {
    match value {
        Value::Mapping(mapping) => mapping.values().find_map(|value| find(value, test)),
        Value::Sequence(items) => items.iter().find_map(|item| find(item, test)),
        scalar => test(scalar),
    }
}

/// A forbidden path that an editor has garbled would match no file, and so would forbid nothing.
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
        for value in mapping.values_mut() {
            drop_empty_keys(value);
        }
    }
}

/// Empty keys are dropped before deserialising, so a misspelt one shows only in the original text.
fn refuse_unknown_empty_key(text: &str) -> Result<(), ConfigError> {
    let is_unknown = |message: &str| message.contains("unknown field") && !message.contains("`<<`");
    match serde_yaml::from_str::<Config>(text) {
        Err(error) if is_unknown(&error.to_string()) => Err(ConfigError::malformed(error)),
        _ => Ok(()),
    }
}

/// The merged document has no line numbers, so this parses the text again to find the same error.
fn with_line_number(
    error: &serde_path_to_error::Error<serde_yaml::Error>,
    text: &str,
) -> ConfigError {
    if let Err(in_text) = serde_yaml::from_str::<Config>(text)
        && in_text.to_string().contains(&error.inner().to_string())
        && let Some(location) = in_text.location()
    {
        return ConfigError::Malformed(format!("{error} at line {}", location.line()));
    }
    ConfigError::malformed(error)
}

/// The setting that the variable `name` chooses, where it is set.
pub(crate) fn enum_from_variable<T: DeserializeOwned>(
    variables: &Variables,
    name: &'static str,
) -> Result<Option<T>, ConfigError> {
    let Some(value) = variables.get(name) else { return Ok(None) };
    T::deserialize(value.trim().to_lowercase().into_deserializer())
        .map(Some)
        .map_err(|cause: serde::de::value::Error| ConfigError::variable(name, cause))
}
