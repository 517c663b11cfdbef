//! Finding a fixture by its name.

use std::fs;
use std::path::{Path, PathBuf};

use qarail_compose::postgres::SqlFixture;
use qarail_config::{Environment, ServiceCommand};

use crate::text::is_plain_name;
use crate::{Result, Settings, StackError};

pub(crate) const DEFAULT: &str = "default";
const MAX_MEBIBYTES: u64 = 256;

/// Data with a name, ready to be loaded into the database.
#[derive(Debug)]
pub struct Fixture {
    name: String,
    loader: Loader,
}

#[derive(Debug)]
pub(crate) enum Loader {
    Sql { path: PathBuf, sql: SqlFixture },
    Command(ServiceCommand),
}

impl Fixture {
    /// The configured command of that name, or else the SQL file, read and checked.
    pub async fn find(settings: &Settings<'_>, name: &str) -> Result<Self> {
        let catalogue = Catalogue::new(settings);
        let name = name.to_owned();
        // An SQL file may be large.
        tokio::task::spawn_blocking(move || catalogue.find(name)).await?
    }

    /// The name `default`, unless the target neither has nor configures such a fixture.
    pub(crate) fn default_name(settings: &Settings<'_>) -> Option<String> {
        let environment = settings.environment;
        let has_default = environment.seed_sql.is_some()
            || environment.fixtures.contains_key(DEFAULT)
            || settings.code.join(environment.seed_sql()).exists();
        has_default.then(|| DEFAULT.to_owned())
    }

    /// The name that it was asked for by.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its SQL file, unless a command loads it.
    pub fn path(&self) -> Option<&Path> {
        match &self.loader {
            Loader::Sql { path, .. } => Some(path),
            Loader::Command(_) => None,
        }
    }

    pub(crate) fn sql(&self) -> Option<&SqlFixture> {
        match &self.loader {
            Loader::Sql { sql, .. } => Some(sql),
            Loader::Command(_) => None,
        }
    }

    pub(crate) fn loader(&self) -> &Loader {
        &self.loader
    }
}

/// The fixtures of one application. It owns its settings, so that it can move to another thread.
struct Catalogue {
    root: PathBuf,
    environment: Environment,
    /// The SQL file of the fixture `default`. The other files are beside it.
    default_file: PathBuf,
}

impl Catalogue {
    fn new(settings: &Settings<'_>) -> Self {
        Self {
            root: settings.code.to_owned(),
            environment: settings.environment.clone(),
            default_file: settings.code.join(settings.environment.seed_sql()),
        }
    }

    fn find(&self, name: String) -> Result<Fixture> {
        if let Some(command) = self.environment.fixtures.get(&name) {
            return Ok(Fixture { name, loader: Loader::Command(command.clone()) });
        }
        let path = self.sql_path(&name)?;
        let sql = read_sql(&name, &self.follow_links(&name, &path)?)?;
        Ok(Fixture { name, loader: Loader::Sql { path, sql } })
    }

    fn sql_path(&self, name: &str) -> Result<PathBuf> {
        if !is_plain_name(name) {
            return Err(StackError::FixtureName(name.to_owned()));
        }
        if name == DEFAULT {
            return Ok(self.default_file.clone());
        }
        let stem = name.strip_suffix(".sql").unwrap_or(name);
        Ok(self.default_file.with_file_name(format!("{stem}.sql")))
    }

    /// The real file behind `path`, which must be one of the project's SQL files. PostgreSQL's
    /// errors quote the file, so a link could otherwise show an agent any file on this machine.
    fn follow_links(&self, name: &str, path: &Path) -> Result<PathBuf> {
        let Ok(real) = path.canonicalize() else {
            return Err(StackError::NoFixture { name: name.to_owned(), known: self.names() });
        };
        let is_sql = name == DEFAULT || real.extension().is_some_and(|ending| ending == "sql");
        let folder = self.default_file.parent().and_then(|folder| folder.canonicalize().ok());
        let is_inside =
            real.starts_with(&self.root) || folder.is_some_and(|folder| real.starts_with(folder));
        if !is_sql || !is_inside {
            return Err(StackError::LinkedFixture(name.to_owned()));
        }
        Ok(real)
    }

    /// The name of every fixture, sorted.
    fn names(&self) -> Vec<String> {
        let mut names: Vec<_> = self.environment.fixtures.keys().cloned().collect();
        if let Some(folder) = self.default_file.parent()
            && let Ok(entries) = folder.read_dir()
        {
            for entry in entries.flatten() {
                if entry.path() == self.default_file {
                    names.push(DEFAULT.to_owned());
                } else if let Some(file_name) = entry.file_name().to_str()
                    && let Some(stem) = file_name.strip_suffix(".sql")
                {
                    names.push(stem.to_owned());
                }
            }
        }
        names.sort();
        names
    }
}

fn read_sql(name: &str, path: &Path) -> Result<SqlFixture> {
    let unusable = |cause: String| StackError::BadFixture { name: name.to_owned(), cause };
    let metadata = path.metadata().map_err(|cause| unusable(cause.to_string()))?;
    if !metadata.is_file() {
        return Err(unusable("it is not a file".to_owned()));
    }
    if metadata.len() > MAX_MEBIBYTES << 20 {
        return Err(StackError::LargeFixture { name: name.to_owned(), mebibytes: MAX_MEBIBYTES });
    }
    let bytes = fs::read(path).map_err(|cause| unusable(cause.to_string()))?;
    let (text, _encoding, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    if is_malformed || text.contains('\0') {
        return Err(unusable("it is not plain text in UTF-8".to_owned()));
    }
    SqlFixture::parse(&text).map_err(|cause| unusable(cause.to_string()))
}
