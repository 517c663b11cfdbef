//! Loading fixtures into PostgreSQL and cloning its databases, through `psql` in its container.

mod fixture;
mod lexer;

use std::collections::BTreeMap;
use std::fmt;

pub use fixture::{FixtureError, SqlFixture};

use crate::plan::{self, Plan};

/// The account and the database that the application uses.
#[derive(Clone)]
pub struct Login {
    pub(crate) user: String,
    pub(crate) database: String,
    pub(crate) password: Option<String>,
    /// Where the project names none, the container's programs keep their own default.
    pub(crate) port: Option<u16>,
}

impl fmt::Debug for Login {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Login").field("user", &self.user).finish_non_exhaustive()
    }
}

impl Login {
    /// The container's port that the server listens on.
    pub fn port(&self) -> u16 {
        self.port.unwrap_or(5432)
    }

    /// The database's URL at `address`, without the password.
    pub fn url(&self, address: &str) -> String {
        format!("postgresql://{}@{address}/{}", self.user, self.database)
    }
}

/// A copy of the database, kept beside it to be cloned.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Template(String);

impl Template {
    /// The template named after a digest of `inputs`, so that a change in them gives a new one.
    pub fn of(inputs: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
        Self(format!("qarail_{}", crate::digest(inputs)))
    }

    /// The template that results from this one and further `inputs`.
    #[must_use]
    pub fn with<'a>(&'a self, inputs: impl IntoIterator<Item = &'a [u8]>) -> Self {
        Self::of([self.0.as_bytes()].into_iter().chain(inputs))
    }

    /// A template like this one that is used for ten minutes only. That suits data which may hold
    /// times that count from its loading, such as the end of a session.
    #[must_use]
    pub fn expiring(self) -> Self {
        Self(format!("{}_expiring", self.0))
    }

    /// PostgreSQL's own template, with nothing in it.
    pub fn empty() -> Self {
        Self("template0".to_owned())
    }
}

/// The commands for one PostgreSQL container.
#[derive(Debug, Clone, Copy)]
pub struct Postgres<'a> {
    container: &'a str,
    login: &'a Login,
}

impl<'a> Postgres<'a> {
    /// The server in the running `container`.
    pub fn new(container: &'a str, login: &'a Login) -> Self {
        Self { container, login }
    }

    /// Exits with 1 or 2 while the server does not take connections.
    ///
    /// It asks over TCP, since the image runs its first-start scripts on a socket-only server.
    pub fn is_ready(&self) -> Plan {
        plan::exec(
            self.container,
            ["pg_isready", "--host=127.0.0.1", "--username", &self.login.user],
        )
        .args(self.login.port.map(|port| format!("--port={port}")))
    }

    /// Reports the [mark](Report::mark).
    pub fn mark(&self) -> Plan {
        self.administer(None, &["SELECT 'mark', txid_current_snapshot();"])
    }

    /// Reports the database's [clients](Report::clients).
    pub fn clients(&self) -> Plan {
        let query =
            "SELECT 'client', host(client_addr) FROM pg_stat_activity WHERE datname = :'live';";
        self.administer(None, &[query])
    }

    /// Applies `fixture` in one transaction, and reports its [rows](Report::rows).
    ///
    /// `key` must be one that the fixture's author cannot know.
    pub fn load(&self, fixture: &SqlFixture, key: u128) -> Plan {
        let key = format!("--set=key=k{key:x}");
        // The preamble is joined onto the fixture's first line, so that the line numbers in errors
        // are the fixture's own.
        let before =
            include_str!("before_fixture.sql").lines().filter(|line| !line.starts_with("--"));
        let mut script = before.flat_map(|line| [line, " "]).collect::<String>().into_bytes();
        script.extend(fixture.script());
        script.extend(include_bytes!("after_fixture.sql"));
        self.psql(&self.login.database, [key], script)
    }

    /// Ends any load that outlived its deadline, so that it cannot commit later.
    pub fn abort_load(&self) -> Plan {
        let query = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity \
                     WHERE datname = :'live' AND application_name = 'qarail';";
        self.administer(None, &[query])
    }

    /// Copies the database to `template`, and reports the [clients](Report::clients) cut off.
    ///
    /// `rows` is kept with it, to be reported by each [`restore`](Self::restore).
    pub fn keep(&self, template: &Template, rows: &BTreeMap<String, u64>) -> Plan {
        let steps =
            [PREPARE, EVICT, include_str!("keep.sql"), COPY_SETTINGS, include_str!("seal.sql")];
        let rows = format!("--set=rows={}", serde_json::json!(rows));
        self.administer(Some(template), &steps).args([rows])
    }

    /// Replaces the database with a clone of `template`, and reports the [clients](Report::clients)
    /// cut off and the [rows](Report::rows) kept with it. It does nothing if the template is
    /// missing or has expired.
    pub fn restore(&self, template: &Template) -> Plan {
        let steps =
            [PREPARE, include_str!("clone.sql"), COPY_SETTINGS, EVICT, include_str!("swap.sql")];
        self.administer(Some(template), &steps)
    }

    /// Lets clients in again, after a [`keep`](Self::keep) or a [`restore`](Self::restore) that
    /// failed once it had shut them out.
    pub fn reopen(&self) -> Plan {
        self.administer(None, &[r#"ALTER DATABASE :"live" ALLOW_CONNECTIONS true;"#])
    }

    /// Drops the database that [`restore`](Self::restore) set aside. The next one would do so too.
    pub fn sweep(&self) -> Plan {
        self.administer(None, &["DROP DATABASE IF EXISTS qarail_old;"])
    }

    /// Runs `steps` from another database, as one cannot be dropped or copied from inside.
    fn administer(&self, template: Option<&Template>, steps: &[&str]) -> Plan {
        let live = &self.login.database;
        let outside = if live == "postgres" { "template1" } else { "postgres" };
        let mut variables = vec![format!("--set=live={live}")];
        if let Some(template) = template {
            variables.push(format!("--set=template={}", template.0));
        }
        self.psql(outside, variables, steps.concat().into_bytes())
    }

    fn psql(
        &self,
        database: &str,
        options: impl IntoIterator<Item = String>,
        script: Vec<u8>,
    ) -> Plan {
        let mut variables = vec![
            ("PGUSER", self.login.user.clone()),
            ("PGDATABASE", database.to_owned()),
            ("PGAPPNAME", "qarail".to_owned()),
            ("PGCLIENTENCODING", "UTF8".to_owned()),
        ];
        if let Some(password) = &self.login.password {
            variables.push(("PGPASSWORD", password.clone()));
        }
        if let Some(port) = self.login.port {
            variables.push(("PGPORT", port.to_string()));
        }
        let plan = Plan::docker(["exec", "--interactive"])
            .args(variables.iter().flat_map(|(name, _)| ["--env", name]))
            .args([self.container, "psql", "--no-psqlrc", "--no-password", "--quiet", "--no-align"])
            .args(["--tuples-only", "--set=ON_ERROR_STOP=1", "--file=-"])
            .args(options);
        Plan { variables, input: Some(script), ..plan }
    }
}

const PREPARE: &str = include_str!("prepare.sql");
const EVICT: &str = include_str!("evict.sql");
const COPY_SETTINGS: &str = include_str!("copy_settings.sql");

/// What a command of [`Postgres`] printed.
#[derive(Debug, Clone)]
pub struct Report(String);

impl Report {
    /// Reads a command's standard output.
    pub fn new(output: impl Into<String>) -> Self {
        Self(output.into())
    }

    /// Text that stays the same for as long as nothing is written to the server.
    pub fn mark(&self) -> Option<&str> {
        self.values("mark|").next()
    }

    /// The IP address of each connection to the database.
    pub fn clients(&self) -> impl Iterator<Item = &str> {
        self.values("client|").filter_map(|row| row.split('|').next())
    }

    /// The server's other databases, which a [`restore`](Postgres::restore) left as they were.
    pub fn others(&self) -> impl Iterator<Item = &str> {
        self.values("other|")
    }

    /// The rows inserted, updated or deleted in each table, where the server counted them.
    /// `None` means that the script did not reach its end.
    pub fn rows(&self) -> Option<BTreeMap<String, u64>> {
        let counts = self.0.lines().next_back()?.strip_prefix("rows|")?;
        Some(serde_json::from_str(counts).unwrap_or_default())
    }

    fn values(&self, tag: &'static str) -> impl Iterator<Item = &str> {
        self.0.lines().filter_map(move |line| line.strip_prefix(tag))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fixtures_own_output_is_not_taken_for_counts() {
        let rows = |output: &str| Vec::from_iter(Report::new(output).rows().unwrap());
        assert_eq!(rows("rows|{\"fake\": 1}\nrows|{\"a|b\": 2}\n"), [("a|b".to_owned(), 2)]);
        assert_eq!(rows("rows|{\"fake\": 1}\nrows|\n"), []);
    }

    #[test]
    fn the_password_stays_off_the_command_line() {
        let password = Some("hunter2".into());
        let login = Login { user: "u".into(), database: "d".into(), password, port: None };
        let plan = Postgres::new("id", &login).mark();
        assert!(plan.variables.contains(&("PGPASSWORD", "hunter2".to_owned())));
        assert!(!format!("{plan:?} {login:?}").contains("hunter2"));
    }
}
