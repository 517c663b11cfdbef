//! An `http` or `https` address in a setting.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::{ConfigError, Variables};

/// An `http` or `https` address with no credentials in it. It prints without a final slash.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
pub struct WebUrl(Url);

impl WebUrl {
    /// The parsed address.
    pub fn as_url(&self) -> &Url {
        &self.0
    }

    pub(crate) fn from_variable(
        variables: &Variables,
        name: &'static str,
    ) -> Result<Option<Self>, ConfigError> {
        let Some(text) = variables.get(name) else { return Ok(None) };
        let name = variables.name_in_use(name);
        let url = text.parse().map_err(|cause| ConfigError::variable(name, cause))?;
        Ok(Some(url))
    }
}

impl FromStr for WebUrl {
    type Err = ConfigError;

    // The messages leave out the text, which may hold a password.
    fn from_str(text: &str) -> Result<Self, ConfigError> {
        let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let Some(url) = url else {
            return Err(ConfigError::malformed(
                "expected an address that starts with http:// or https://",
            ));
        };
        if !url.username().is_empty() || url.password().is_some() {
            return Err(ConfigError::malformed("an address must not hold credentials"));
        }
        Ok(Self(url))
    }
}

impl TryFrom<String> for WebUrl {
    type Error = ConfigError;

    fn try_from(text: String) -> Result<Self, ConfigError> {
        text.parse()
    }
}

impl From<WebUrl> for String {
    fn from(url: WebUrl) -> Self {
        url.to_string()
    }
}

impl fmt::Display for WebUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.as_str().trim_end_matches('/'))
    }
}
