//! Logging in as a role, with a token or a password.

use std::time::Instant;

use qarail_checks::{Method, Request, Response};
use qarail_config::{AuthMode, Encoding};
use serde_json::{Value, json};

use crate::session::SessionKey;
use crate::target::Reply;
use crate::{Session, Target, TargetError};

impl Target<'_> {
    /// Logs in as `role` afresh. Later requests under that role use the new session.
    pub async fn log_in(&self, role: &str) -> Result<Session, TargetError> {
        let session = self.open_session(role).await?;
        self.sessions.0.lock().await.insert(self.key(role), session.clone());
        Ok(session)
    }

    /// The session of `role`. Logs in if there is none, or if the open one is `stale`.
    pub(crate) async fn session(
        &self,
        role: &str,
        stale: Option<&Session>,
    ) -> Result<Session, TargetError> {
        // Held while logging in, so that requests which start together share one login.
        let mut sessions = self.sessions.0.lock().await;
        if let Some(session) = sessions.get(&self.key(role))
            && Some(session) != stale
        {
            return Ok(session.clone());
        }
        let session = self.open_session(role).await?;
        sessions.insert(self.key(role), session.clone());
        Ok(session)
    }

    pub(crate) fn key(&self, role: &str) -> SessionKey {
        let configured = self.auth.role(role);
        SessionKey {
            url: self.url.to_string(),
            role: configured.map_or(role, |(name, _)| name).to_owned(),
            username: configured.map(|(_, account)| account.username.clone()),
            credential_variable: self.auth.credential_variable(role).map(str::to_owned),
        }
    }

    async fn open_session(&self, role: &str) -> Result<Session, TargetError> {
        self.require_control()?;
        match (self.auth.mode, self.auth.login_path()) {
            (AuthMode::Token, _) => {
                let variable = self.auth.credential_variable(role);
                let variable =
                    variable.ok_or_else(|| TargetError::unknown_role(self.auth, role))?;
                let token = Some(self.credential(variable)?.trim().to_owned());
                Ok(Session { role: role.to_owned(), token, ..Session::default() })
            }
            (AuthMode::Login, Some(path)) => self.exchange_password(role, path).await,
            _ => Err(TargetError::NoLogin),
        }
    }

    async fn exchange_password(&self, role: &str, path: &str) -> Result<Session, TargetError> {
        let auth = self.auth;
        let (role, account) =
            auth.role(role).ok_or_else(|| TargetError::unknown_role(auth, role))?;
        let fields = json!({
            &auth.username_field: account.username,
            &auth.password_field: self.credential(&account.password_env)?,
        });
        let media_type = match auth.encoding {
            Encoding::Form => "application/x-www-form-urlencoded",
            _ => "application/json",
        };
        let mut request = Request::new(Method::Post, path)?;
        request.set_body(&fields, media_type)?;
        let Reply { response, cookies } = self.exchange(&request).await?;

        let mut session = Session { role: role.to_owned(), ..Session::default() };
        session.username = Some(account.username.clone());
        session.opened = Some(Instant::now());
        session.accept(cookies);
        let role = role.to_owned();
        let status = response.status;
        // A login form commonly sets its cookie and redirects, which is a success.
        if status >= 400 || (status >= 300 && session.cookies.is_empty()) {
            // The error leaves out the body, which may echo the password.
            let variable = account.password_env.clone();
            return Err(TargetError::LoginRefused { role, status, variable });
        }
        session.token = self.token_in(&response);
        if session.token.is_none()
            && let Some(sign) = sign_of_failure(&response, path)
        {
            let variable = account.password_env.clone();
            return Err(TargetError::LoginFailed { role, sign, variable });
        }
        if session.token.is_none() && session.cookies.is_empty() {
            return Err(TargetError::NoToken { role, path: auth.token_path.clone() });
        }
        Ok(session)
    }

    /// Whether `request` goes to the login endpoint, whoever wrote it.
    pub(crate) fn is_login(&self, request: &Request) -> bool {
        let plain_path = |request: &Request| {
            let path = request.path_and_query().to_ascii_lowercase();
            path.split('?').next().unwrap_or_default().trim_end_matches('/').to_owned()
        };
        let login = self.auth.login_path().and_then(|path| Request::new(Method::Post, path).ok());
        login.is_some_and(|login| plain_path(&login) == plain_path(request))
    }

    /// Reports the credentials in the answer to a login.
    pub(crate) fn report_login(&self, response: &Response, cookies: &[(String, String)]) {
        if let Some(token) = self.token_in(response) {
            (self.on_credential)(&token);
        }
        self.report_cookies(cookies);
    }

    fn token_in(&self, response: &Response) -> Option<String> {
        let pointer = format!("/{}", self.auth.token_path.replace('.', "/"));
        let body = response.json().ok()?;
        body.pointer(&pointer)?.as_str().filter(|token| !token.is_empty()).map(String::from)
    }

    fn credential(&self, variable: &str) -> Result<&str, TargetError> {
        let unset = || TargetError::NoCredential { variable: variable.to_owned() };
        self.variables.get(variable).ok_or_else(unset)
    }
}

/// What shows that a login at `login_path` has failed. Many forms set a cookie and answer 200 or 302
/// either way.
fn sign_of_failure(response: &Response, login_path: &str) -> Option<&'static str> {
    const FORMS: [&str; 6] = ["login", "signin", "sign_in", "sign-in", "logon", "session/new"];
    const FAILURES: [&str; 5] = ["error", "fail", "invalid", "denied", "incorrect"];

    if let Some(location) = response.header("location") {
        let location = location.to_lowercase();
        let path = location.split(['?', '#', ';']).next().unwrap_or_default().trim_end_matches('/');
        let own_path =
            login_path.split('?').next().unwrap_or_default().trim_matches('/').to_lowercase();
        let ends_with = |name: &str| path == name || path.ends_with(&format!("/{name}"));
        let is_form = ends_with(&own_path) || FORMS.into_iter().any(ends_with);
        let query = location.split_once('?').map_or("", |(_, query)| query);
        let last_segment = path.rsplit('/').next().unwrap_or_default();
        let is_login_error = last_segment == "error"
            || (FORMS.iter().any(|form| path.contains(form))
                && FAILURES.iter().any(|word| path.contains(word)));
        if (is_form && !path.is_empty())
            || is_login_error
            || FAILURES.iter().any(|word| query.contains(word))
        {
            return Some("it was sent back to the login, or to an error");
        }
    }
    if let Ok(body) = response.json() {
        let has_error = ["error", "errors"].iter().any(|key| match &body[key] {
            Value::String(text) => !text.is_empty(),
            Value::Array(items) => !items.is_empty(),
            Value::Object(members) => !members.is_empty(),
            other => other == true,
        });
        let says_no = ["success", "ok", "authenticated"].iter().any(|key| body[key] == false);
        return if has_error || says_no { Some("the reply reports an error") } else { None };
    }
    let page = String::from_utf8_lossy(&response.body).to_lowercase().replace(['"', '\''], "");
    // A form for changing the password has several such fields.
    if page.matches("type=password").count() == 1 {
        Some("the reply asks for the password again")
    } else {
        None
    }
}
