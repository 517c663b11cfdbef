//! From the file's bytes to a checked [`Config`].
//!
//! The text is parsed into a YAML tree. Merge keys and the stock agents are applied to the tree, and
//! then it is deserialised.

use serde_yaml::Value;

use crate::blank::SkipBlankKeys;
use crate::line::line_of;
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
        config.target.environment.apply_variables(variables)?;
        config.target.auth.validate()?;
        config.vcs.apply_variables(variables)?;
        config.tracker.apply_variables(variables, &config.vcs)?;
        Ok(config)
    }
}

fn deserialize(text: &str) -> Result<Config, ConfigError> {
    let mut document: Value =
        qarail_yaml::from_str(text).map_err(|error| garbled::syntax_error(&error, text))?;
    document.apply_merge().map_err(ConfigError::malformed)?;
    for value in strings(&document) {
        garbled::check_value(value, text)?;
    }
    let written_agents = document["agents"].clone();
    agents::add_stock(&mut document)?;

    let config: Config = serde_path_to_error::deserialize(SkipBlankKeys(document)).map_err(
        |error| match line_of(error.path(), text) {
            Some(line) => ConfigError::Malformed(format!("{error} at line {line}")),
            None => ConfigError::malformed(error),
        },
    )?;
    config.check_restrictions(&written_agents)?;
    Ok(config)
}

/// Every string in the tree but the keys, in the file's order.
fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::Mapping(mapping) => mapping.values().flat_map(strings).collect(),
        Value::Sequence(items) => items.iter().flat_map(strings).collect(),
        scalar => scalar.as_str().into_iter().collect(),
    }
}
