//! The credential for a host.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use http::HeaderValue;
use qarail_config::Variables;
use qarail_exec::Command;
use qarail_hosts::{HostError, Site};

const PROGRAM_DEADLINE: Duration = Duration::from_secs(10);

/// What a client logs in with.
#[expect(missing_debug_implementations, reason = "it holds credentials")]
pub enum Login {
    /// Nothing.
    Anonymous,
    /// A user's name, with a token for a password.
    Basic {
        /// The name.
        user: String,
        /// The token.
        token: String,
    },
    /// This token.
    Token(String),
    /// The token that the site may see, which is looked for when it is first needed.
    Find(Variables),
}

impl Login {
    pub(crate) async fn header(&self, site: &Site) -> Result<Option<HeaderValue>, HostError> {
        let credential = match self {
            Self::Anonymous => return Ok(None),
            Self::Basic { user, token } => {
                format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{token}")))
            }
            Self::Token(token) => format!("Bearer {token}"),
            Self::Find(variables) => format!("Bearer {}", find_token(site, variables).await?),
        };
        let mut header = HeaderValue::try_from(credential).map_err(|_| site.no_token())?;
        header.set_sensitive(true);
        Ok(Some(header))
    }
}

/// The token for `site`: from a variable that it may see, else from its vendor's own program.
pub async fn find_token(site: &Site, variables: &Variables) -> Result<String, HostError> {
    let mut names = site.token_variables().iter().map(|name| Variables::own_name(name));
    if let Some(token) = names.find_map(|name| variables.get(name)) {
        return Ok(token.trim().to_owned());
    }
    if let Some((program, arguments)) = site.token_command()
        && let Ok(login) =
            Command::new(program).args(arguments).deadline(PROGRAM_DEADLINE).output().await
        && login.status.success()
        && !login.stdout.text().trim().is_empty()
    {
        return Ok(login.stdout.text().trim().to_owned());
    }
    Err(site.no_token())
}
