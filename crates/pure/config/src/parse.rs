//! From the file's bytes to a checked [`Config`].
//!
//! Merge keys, blank keys and the stock agents are dealt with in a YAML tree, which is then
//! deserialised. That tree has no line numbers, so the text is read a second time to find a line.

use serde_yaml::Value;

use crate::{Config, ConfigError, Variables, agents, garbled};

impl Config {
    /// Reads the file's contents, adds the stock agents, and applies the variables that override
    /// settings. No file is the same as an empty one.
    pub fn parse(file: &[u8], variables: &Variables) -> Result<Self, ConfigError> {
        let (text, ..) = encoding_rs::UTF_8.decode(file);
        let mut config = deserialize(&text)?;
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

fn deserialize(text: &str) -> Result<Config, ConfigError> {
    let mut document: Value =
        serde_yaml::from_str(text).map_err(|error| garbled::syntax_error(&error, text))?;
    document.apply_merge().map_err(ConfigError::malformed)?;
    let scalars = scalars(&document);
    for value in scalars.iter().filter_map(|scalar| scalar.as_str()) {
        garbled::check_value(value, text)?;
    }
    let has_blank_key = scalars.iter().any(|scalar| scalar.is_null());

    agents::add_stock(&mut document)?;
    drop_blank_keys(&mut document);
    let config =
        serde_path_to_error::deserialize(document).map_err(|error| with_line(&error, text))?;
    if has_blank_key {
        refuse_unknown_blank_key(text)?;
    }
    Ok(config)
}

/// Every value in the tree that is neither a mapping nor a list, in the file's order.
fn scalars(value: &Value) -> Vec<&Value> {
    match value {
        Value::Mapping(mapping) => mapping.values().flat_map(scalars).collect(),
        Value::Sequence(items) => items.iter().flat_map(scalars).collect(),
        scalar => vec![scalar],
    }
}

/// Removes each key with nothing after it, so that it gets its default.
///
/// The items of a list are left alone. A waiver reads a blank key as unset by itself, and a list
/// under `tracker.fields` goes to Jira as it is written.
fn drop_blank_keys(value: &mut Value) {
    if let Value::Mapping(mapping) = value {
        mapping.retain(|_, value| !value.is_null());
        for value in mapping.values_mut() {
            drop_blank_keys(value);
        }
    }
}

/// Blank keys are dropped from the tree, so a misspelt one shows only in the text.
fn refuse_unknown_blank_key(text: &str) -> Result<(), ConfigError> {
    let Some(error) = first_error_in(text) else { return Ok(()) };
    // serde's errors have no kinds, and it takes a merge key in the text for an unknown field.
    let message = error.to_string();
    if message.contains("unknown field") && !message.contains("`<<`") {
        return Err(ConfigError::malformed(error));
    }
    Ok(())
}

/// Adds the line to an error in the tree, if reading the text meets the same error.
fn with_line(error: &serde_path_to_error::Error<serde_yaml::Error>, text: &str) -> ConfigError {
    if let Some(in_text) = first_error_in(text)
        && in_text.to_string().contains(&error.inner().to_string())
        && let Some(location) = in_text.location()
    {
        return ConfigError::Malformed(format!("{error} at line {}", location.line()));
    }
    ConfigError::malformed(error)
}

/// Deserialises straight from the text, where errors have lines. A valid file may fail here, at a
/// merge key or a blank key.
fn first_error_in(text: &str) -> Option<serde_yaml::Error> {
    serde_yaml::from_str::<Config>(text).err()
}
