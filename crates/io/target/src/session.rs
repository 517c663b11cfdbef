//! The tokens and cookies that each role holds.

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::sync::{Arc, PoisonError};
use std::time::Instant;

use qarail_checks::{InvalidRequest, Request, Statuses, Step, TokenPlace};
use qarail_policy::AgentName;
use tokio::sync::Mutex;

/// The sessions of every agent. They are not shared, so that one agent's cookies cannot change the
/// replies that another gets.
#[derive(Debug, Default)]
pub struct Logins(std::sync::Mutex<HashMap<AgentName, (u64, Arc<Sessions>)>>);

impl Logins {
    /// The sessions of `agent`. They are forgotten whenever the application's count of `wipes` changes.
    pub fn of(&self, agent: &AgentName, wipes: u64) -> Arc<Sessions> {
        let mut logins = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let (wipes_then, sessions) = logins.entry(agent.clone()).or_default();
        if std::mem::replace(wipes_then, wipes) != wipes {
            *sessions = Arc::default();
        }
        Arc::clone(sessions)
    }
}

/// The sessions that are open, so that a role logs in once and not for every request.
#[derive(Debug, Default)]
pub struct Sessions(pub(crate) Mutex<HashMap<SessionKey, Session>>);

#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct SessionKey {
    pub(crate) url: String,
    pub(crate) role: String,
    /// The role's account, which an edit of the configuration may replace.
    pub(crate) username: Option<String>,
    pub(crate) credential_variable: Option<String>,
}

/// What a role presents to the target. Its `Debug` form shows no credential.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Session {
    /// The role, as the configuration spells it.
    pub role: String,
    /// The name that it logged in with, unless its token came from a variable.
    pub username: Option<String>,
    /// Its token, unless the target works with cookies alone.
    pub token: Option<String>,
    /// The cookies that the target has set, by name.
    pub cookies: BTreeMap<String, String>,
    pub(crate) opened: Option<Instant>,
}

impl Session {
    /// `request` with this session's credentials. Cookies of the request's own come first.
    pub(crate) fn sign(
        &self,
        request: &Request,
        place: &TokenPlace,
    ) -> Result<Request, InvalidRequest> {
        let mut request = request.clone();
        let mut cookies = self.cookies.clone();
        match (place, self.token.as_deref()) {
            (_, None) => {}
            (TokenPlace::Header { name, prefix }, Some(token)) => {
                request.set_header(name, &format!("{prefix}{token}").into())?;
            }
            (TokenPlace::Query { name }, Some(token)) => request.add_query(name, &token.into())?,
            (TokenPlace::Cookie { name }, Some(token)) => {
                cookies.entry(name.clone()).or_insert_with(|| token.to_owned());
            }
        }
        let own = request.headers().get("cookie").cloned();
        let pairs = cookies.iter().map(|(name, value)| format!("{name}={value}"));
        let pairs: Vec<_> = own.into_iter().chain(pairs).collect();
        if !pairs.is_empty() {
            request.set_header("cookie", &pairs.join("; ").into())?;
        }
        Ok(request)
    }

    /// Whether `status`, in answer to `step`, may say that the target has forgotten this session.
    /// A target that uses only cookies has no challenge to send with a 401, so it often sends 403.
    pub(crate) fn may_have_ended(&self, step: &Step, status: u16) -> bool {
        let is_expected =
            step.expect.iter().any(|expected| expected.status == Statuses::only(status));
        let is_cookie_read = self.token.is_none() && step.request.is_safe();
        status == 401 || (status == 403 && is_cookie_read && !is_expected)
    }

    /// Whether `status` may only say that the account has been made anew since this session was opened,
    /// which was before `began`.
    pub(crate) fn may_be_outdated(&self, step: &Step, status: u16, began: Instant) -> bool {
        let is_violation = !step.expect.is_empty()
            && step.expect.iter().all(|expected| !expected.status.contains(status));
        is_violation
            && matches!(status, 400 | 403 | 404)
            && self.opened.is_some_and(|opened| opened < began)
    }

    /// Takes in the cookies of a response. An empty value is how a server withdraws one.
    pub(crate) fn accept(&mut self, cookies: Vec<(String, String)>) {
        self.cookies.extend(cookies);
        self.cookies.retain(|_, value| !value.trim_matches('"').is_empty());
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Session").field("role", &self.role).finish_non_exhaustive()
    }
}
