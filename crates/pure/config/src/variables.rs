//! The environment variables, handed in as values.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::{DeserializeOwned, IntoDeserializer};

use crate::ConfigError;

/// Environment variables, as a value. Its `Debug` form shows no contents.
#[derive(Clone, Default)]
pub struct Variables(BTreeMap<String, String>);

impl Variables {
    /// The value of `name`. A blank one counts as unset, and so does `${NAME}`, which some MCP
    /// clients pass on when they have nothing to put in its place.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str).filter(|value| Self::counts(value))
    }

    /// Whether a variable with this value counts as set.
    pub fn counts(value: &str) -> bool {
        let is_unexpanded = value.starts_with("${") && value.ends_with('}');
        !is_unexpanded && !value.trim().is_empty()
    }

    /// Whether the switch `name` is on, in any case. Unset is off; `None` is a value that says neither.
    pub fn switch(&self, name: &str) -> Option<bool> {
        match self.get(name).unwrap_or("off").trim().to_lowercase().as_str() {
            "1" | "true" | "yes" | "on" => Some(true),
            "0" | "false" | "no" | "off" => Some(false),
            _ => None,
        }
    }

    /// The variant of the enum `T` that the variable `name` names in any case, if it is set.
    pub(crate) fn choice<T: DeserializeOwned>(
        &self,
        name: &'static str,
    ) -> Result<Option<T>, ConfigError> {
        let Some(value) = self.get(name) else { return Ok(None) };
        T::deserialize(value.trim().to_lowercase().into_deserializer())
            .map(Some)
            .map_err(|cause: serde::de::value::Error| ConfigError::variable(name, cause))
    }

    /// Every variable that is set.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.keys().filter_map(|name| Some((name.as_str(), self.get(name)?)))
    }
}

impl<K: Into<String>, V: Into<String>> FromIterator<(K, V)> for Variables {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(variables: I) -> Self {
        Self(variables.into_iter().map(|(name, value)| (name.into(), value.into())).collect())
    }
}

impl fmt::Debug for Variables {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.0.keys()).finish()
    }
}
