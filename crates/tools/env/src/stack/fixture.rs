//! Finding a fixture by its name.

use std::fs;
use std::path::{Path, PathBuf};

use qarail_compose::postgres::SqlFixture;
use qarail_config::ServiceCommand;
use qarail_context::{Context, ToolError};
use qarail_policy::Denial;

use super::error::StackError;

const DEFAULT: &str = "default";
const MAX_MEBIBYTES: u64 = 256;

#[derive(Debug)]
pub(super) struct Fixture {
    pub(super) name: String,
    pub(super) source: Source,
}

#[derive(Debug)]
pub(super) enum Source {
    Sql { path: PathBuf, sql: SqlFixture },
    Command(ServiceCommand),
}

impl Fixture {
    /// The configured command of that name, or else the SQL file, read and checked.
    pub(super) async fn find(context: &Context, name: &str) -> Result<Self, ToolError> {
        let (context, name) = (context.clone(), name.to_owned());
        let found = tokio::task::spawn_blocking(move || {
            let command = context.config().target.environment.fixtures.get(&name);
            let source = match command {
                Some(command) => Source::Command(command.clone()),
                None => read(&context, &name)?,
            };
            Ok(Self { name, source })
        });
        found.await.map_err(ToolError::internal)?
    }

    /// The name `default`, unless the target neither has nor asks for such a fixture.
    pub(super) fn default_name(context: &Context) -> Option<String> {
        let settings = &context.config().target.environment;
        let is_configured = settings.seed_sql.is_some() || settings.fixtures.contains_key(DEFAULT);
        (is_configured || default_file(context).exists()).then(|| DEFAULT.to_owned())
    }

    /// Its SQL, if it is a file.
    pub(super) fn sql(&self) -> Option<&SqlFixture> {
        match &self.source {
            Source::Sql { sql, .. } => Some(sql),
            Source::Command(_) => None,
        }
    }
}

/// Whether `name` is a bare word, as fixtures and flags have.
pub(super) fn is_plain(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
}

fn default_file(context: &Context) -> PathBuf {
    context.root().join(context.config().target.environment.seed_sql())
}

fn read(context: &Context, name: &str) -> Result<Source, ToolError> {
    if !is_plain(name) {
        return Err(StackError::FixtureName(name.to_owned()).into());
    }
    let default = default_file(context);
    let path = match name {
        DEFAULT => default.clone(),
        name => {
            default.with_file_name(format!("{}.sql", name.strip_suffix(".sql").unwrap_or(name)))
        }
    };
    let Ok(real) = path.canonicalize() else {
        return Err(StackError::NoFixture { name: name.to_owned(), known: names(context) }.into());
    };
    // PostgreSQL's errors quote the file, so a link would show the agent any file of the host.
    let is_sql = name == DEFAULT || real.extension().is_some_and(|ending| ending == "sql");
    let folder = default.parent().and_then(|folder| folder.canonicalize().ok());
    let is_inside =
        real.starts_with(context.root()) || folder.is_some_and(|it| real.starts_with(it));
    if !is_sql || !is_inside {
        let reason =
            format!("fixture `{name}` is a link to a file that is not one of the project's SQL");
        return Err(Denial::new("outside_root", reason, "replace the link with the file").into());
    }

    let bad = |cause: String| StackError::BadFixture { name: name.to_owned(), cause };
    let metadata = real.metadata().map_err(|cause| bad(cause.to_string()))?;
    if !metadata.is_file() {
        return Err(bad("it is not a file".to_owned()).into());
    }
    if metadata.len() > MAX_MEBIBYTES << 20 {
        return Err(
            StackError::LargeFixture { name: name.to_owned(), mebibytes: MAX_MEBIBYTES }.into()
        );
    }
    let bytes = fs::read(&real).map_err(|cause| bad(cause.to_string()))?;
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    if is_malformed || text.contains('\0') {
        return Err(bad("it is not plain text in UTF-8".to_owned()).into());
    }
    let sql = SqlFixture::parse(&text).map_err(|cause| bad(cause.to_string()))?;
    Ok(Source::Sql { path, sql })
}

fn names(context: &Context) -> Vec<String> {
    let default = default_file(context);
    let entries = default.parent().into_iter().flat_map(Path::read_dir).flatten().flatten();
    let files = entries.filter_map(|entry| match entry.path() {
        path if path == default => Some(DEFAULT.to_owned()),
        _ => entry.file_name().to_str()?.strip_suffix(".sql").map(str::to_owned),
    });
    let commands = context.config().target.environment.fixtures.keys().cloned();
    let mut names: Vec<_> = files.chain(commands).collect();
    names.sort();
    names
}
