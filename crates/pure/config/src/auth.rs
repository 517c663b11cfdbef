//! The `target.auth` section: how each role logs in.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::ConfigError;

/// The role whose token is in `token_env`.
const TOKEN_ROLE: &str = "token";

/// How to log in to the target.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Auth {
    /// Where a token or a session cookie comes from.
    pub mode: AuthMode,
    /// `POST /path`, or just the path.
    login_endpoint: Option<String>,
    /// How the login request's body is written; by default as JSON.
    pub encoding: Encoding,
    /// The login request's field for the user's name.
    pub username_field: String,
    /// The login request's field for the password.
    pub password_field: String,
    /// Where the token is in the reply, as a dotted path.
    pub token_path: String,
    /// The variable that holds the token of the role `token`, in mode `token`.
    pub token_env: Option<String>,
    /// The header that carries the token, as `X-Api-Key` or `Authorization: Token`. By default it
    /// goes where the operation's security scheme says, or else after `Authorization: Bearer`.
    pub token_header: Option<String>,
    /// The accounts that agents may use, by role.
    pub roles: BTreeMap<String, Role>,
}

impl Default for Auth {
    fn default() -> Self {
        Self {
            mode: AuthMode::default(),
            login_endpoint: None,
            encoding: Encoding::default(),
            username_field: "email".to_owned(),
            password_field: "password".to_owned(),
            token_path: "access_token".to_owned(),
            token_env: None,
            token_header: None,
            roles: BTreeMap::new(),
        }
    }
}

impl Auth {
    /// The names of the variables that hold the target's credentials.
    pub fn credential_variables(&self) -> impl Iterator<Item = &str> {
        let of_roles =
            self.roles.values().map(|role| role.token_env.as_deref().unwrap_or(&role.password_env));
        of_roles.chain(self.token_env.as_deref())
    }

    /// The name of the variable that `role` logs in with.
    pub fn credential_variable(&self, role: &str) -> Option<&str> {
        match self.mode {
            AuthMode::Token => match self.role(role) {
                Some((_, role)) if role.token_env.is_some() => role.token_env.as_deref(),
                // If one token stood for two roles, a check of who may do what would find false defects.
                _ if role.trim().eq_ignore_ascii_case(TOKEN_ROLE) => self.token_env.as_deref(),
                _ => None,
            },
            AuthMode::Login => self.role(role).map(|(_, role)| role.password_env.as_str()),
            _ => None,
        }
    }

    /// The path of the login endpoint, which is always sent a POST.
    pub fn login_path(&self) -> Option<&str> {
        self.login_endpoint.as_deref()?.split_whitespace().next_back()
    }

    /// The role `name`, given in any case, under the name that it is configured with.
    pub fn role(&self, name: &str) -> Option<(&str, &Role)> {
        let (name, role) = self
            .roles
            .get_key_value(name)
            .or_else(|| self.roles.iter().find(|(key, _)| key.eq_ignore_ascii_case(name.trim())))?;
        Some((name, role))
    }

    /// The role for a call that needs one and names none: `admin`, or else the first by name.
    pub fn default_role(&self) -> Option<&str> {
        match self.mode {
            AuthMode::None => None,
            AuthMode::Token if self.token_env.is_some() => Some(TOKEN_ROLE),
            AuthMode::Login | AuthMode::Token => match self.role("admin") {
                Some((name, _)) => Some(name),
                None => self.roles.keys().next().map(String::as_str),
            },
        }
    }

    /// The roles that can log in.
    pub fn role_names(&self) -> Vec<&str> {
        let names = self.roles.keys().map(String::as_str).chain([TOKEN_ROLE]);
        let mut names: Vec<_> =
            names.filter(|name| self.credential_variable(name).is_some()).collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    pub(crate) fn validate(&self) -> Result<(), ConfigError> {
        let endpoint = self.login_endpoint.as_deref().unwrap_or_default();
        let words: Vec<_> = endpoint.split_whitespace().collect();
        let is_post = match words[..] {
            [] | [_] => true,
            [method, _path] => method.eq_ignore_ascii_case("POST"),
            _ => false,
        };
        if !is_post {
            let message =
                "`target.auth.login_endpoint` must be `POST /path`: a login is always posted";
            return Err(ConfigError::malformed(message));
        }
        let incomplete = |setting, needs| Err(ConfigError::Incomplete { setting, needs });
        match self.mode {
            AuthMode::Login if words.is_empty() => {
                incomplete("mode: login", "target.auth.login_endpoint")
            }
            AuthMode::Login if self.roles.is_empty() => {
                incomplete("mode: login", "target.auth.roles")
            }
            AuthMode::Login if self.roles.values().any(|role| role.username.is_empty()) => {
                incomplete("mode: login", "target.auth.roles.NAME.username")
            }
            AuthMode::Token if self.role_names().is_empty() => {
                incomplete("mode: token", "target.auth.token_env")
            }
            _ => Ok(()),
        }
    }
}

/// Where a token comes from.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum AuthMode {
    /// The target needs none.
    #[default]
    None,
    /// From logging in as a role.
    Login,
    /// From a variable.
    Token,
}

/// How a login request's body is written.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Encoding {
    /// `application/json`.
    #[default]
    Json,
    /// `application/x-www-form-urlencoded`.
    Form,
}

/// An account on the target.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Role {
    /// The name to log in with, in mode `login`.
    #[serde(default)]
    pub username: String,
    /// The variable that holds its token, in mode `token`.
    #[serde(default)]
    pub token_env: Option<String>,
    /// The variable that holds its password.
    #[serde(default = "default_password_env")]
    pub password_env: String,
    /// What the account is for.
    #[serde(default)]
    pub description: String,
}

fn default_password_env() -> String {
    "QARAIL_PASSWORD".to_owned()
}
