//! Finding an account, and logging in with it.

use std::collections::BTreeMap;
use std::path::Path;

use qarail_compose::written;
use qarail_config::{AuthMode, Mode};
use qarail_context::ToolError;
use qarail_env_tools::Seed;
use qarail_fault::quoted_list;

use super::Trial;
use super::start::Application;
use crate::doctor::{Verdict, target};
use crate::init::config::{self, PASSWORD_VARIABLE, key};
use crate::init::draft::Draft;
use crate::init::files::{is_among, read_text};
use crate::init::record::Basis::Tried;
use crate::spec::Inspected;

const ENV_FILES: [&str; 4] = [".env", ".env.local", ".env.example", ".env.sample"];

/// The account that a project's `.env` has the application make for itself.
struct Account {
    username: String,
    password: String,
    /// Where that password is written.
    place: String,
}

impl Trial<'_> {
    /// Logs in as each role, as the live `description` says, or else as is configured.
    pub(super) async fn login(
        &self,
        application: &Application,
        description: Option<Inspected>,
        draft: &mut Draft,
    ) -> Result<Verdict, ToolError> {
        if draft.config(&self.variables)?.target.auth.mode == AuthMode::Token {
            return Ok(Verdict::skip("it takes a token, which only a call can show to be valid"));
        }
        let needs_login = description.as_ref().is_some_and(|it| it.has_protected_operations);
        let described = description.and_then(|description| description.login);
        let mut with_login = draft.clone();
        if let Some(login) = described.filter(|_| !draft.is_persons(key::LOGIN_ENDPOINT)) {
            config::login(&mut with_login, &login, Tried);
            // A login that has worked gives way only to another that works.
            if !draft.was_tried(key::AUTH_MODE) {
                *draft = with_login.clone();
            }
        }
        let auth = with_login.config(&self.variables)?.target.auth;
        let Some(path) = auth.login_path() else {
            if needs_login {
                let detail =
                    "some operations need one, but none takes a name and a password in its body";
                let next = format!("set `{}: token`, with its `token_env`", key::AUTH_MODE);
                return Ok(Verdict::warn(detail, next));
            }
            return Ok(Verdict::skip("none is described"));
        };
        let title = format!("`POST {path}`");

        // A password from the project's files goes only to the application that was made from them.
        let is_own = application.context.mode() != Mode::External;
        let account = self.account(application).filter(|_| is_own);
        let username = account.as_ref().map(|account| account.username.as_str());
        if let Some(username) = username {
            with_login.put(key::ROLES, Some(config::roles(username)), Tried);
        }
        config::suggest_account(draft, username, Tried);
        if with_login.config(&self.variables)?.target.auth.roles.is_empty() {
            let next = format!(
                "name a test account under `{}`, export its password as {PASSWORD_VARIABLE}, and run this again",
                key::ROLES
            );
            return Ok(Verdict::warn(
                format!("{title} was not tried, as no account is known"),
                next,
            ));
        }
        with_login.put(key::AUTH_MODE, Some("login".to_owned()), Tried);
        let auth = with_login.config(&self.variables)?.target.auth;
        if auth.mode != AuthMode::Login {
            return Ok(Verdict::skip(format!("you have turned `{}` off", key::AUTH_MODE)));
        }

        let mut variables: BTreeMap<_, _> = self.variables.iter().collect();
        let mut next = None;
        for role in auth.roles.values() {
            let variable = &role.password_env;
            if self.variables.get(variable).is_some() {
                continue;
            }
            let Some(account) = account.as_ref().filter(|it| it.username == role.username) else {
                let detail = format!("{title} was not tried, as nothing is set in `{variable}`");
                return Ok(Verdict::warn(detail, "export the password, and run this again"));
            };
            variables.insert(variable, &account.password);
            next = Some(format!(
                "export {variable} where the client starts; its value is {}",
                account.place
            ));
        }
        let context = self.open_with(&with_login, variables.into_iter().collect())?;

        // The accounts may come with the default fixture.
        let environment = &context.config().target.environment;
        let has_fixture = environment.fixtures.contains_key("default")
            || (context.mode() == Mode::Compose
                && context.root().join(environment.seed_sql()).is_file());
        if is_own && has_fixture {
            self.call(&context, Seed::builder().fixture("default").build()).await?;
        }
        let target = target(&context, application.url.clone());
        for role in auth.roles.keys() {
            if let Err(error) = target.log_in(role).await {
                let next =
                    "check the account, its password, and that the app makes it as it starts";
                return Ok(Verdict::fail(format!("{title}: {error}"), next));
            }
        }
        *draft = with_login;
        let usernames = quoted_list(auth.roles.values().map(|role| &role.username));
        Ok(Verdict { next, ..Verdict::ok(format!("{title} lets in {usernames}")) })
    }

    fn account(&self, application: &Application) -> Option<Account> {
        let context = &application.context;
        let folder = context.config().target.environment.folder.as_deref().unwrap_or_default();
        let mut files = [folder, ""]
            .into_iter()
            .flat_map(|folder| ENV_FILES.map(|name| Path::new(folder).join(name)));
        files.find_map(|file| account_in(&read_text(&context.root().join(&file)), &file))
    }
}

/// The account in such a pair of variables as `FIRST_SUPERUSER` and `FIRST_SUPERUSER_PASSWORD`.
fn account_in(text: &str, file: &Path) -> Option<Account> {
    const OWN_WORDS: &str = "superuser admin user test demo seed first initial default django app";
    let mut variables = BTreeMap::from_iter(written::variables(text));
    variables.retain(|_, value| !value.is_empty());
    variables.iter().find_map(|(name, password)| {
        // Any other word may name a database or a mail server, whose password is not the application's.
        let prefix = name.strip_suffix("_PASSWORD")?;
        if !prefix.split('_').all(|word| is_among(word, OWN_WORDS)) {
            return None;
        }
        let endings = ["", "_USERNAME", "_EMAIL", "_USER"];
        let username = endings.iter().find_map(|end| variables.get(&*format!("{prefix}{end}")))?;
        Some(Account {
            username: (*username).to_owned(),
            password: (*password).to_owned(),
            place: format!("that of {name} in {}", file.display()),
        })
    })
}
