//! Finding a fixture by its name.

use std::fs;
use std::path::{Component, Path, PathBuf};

use qarail_compose::postgres::SqlFixture;
use qarail_config::ServiceCommand;
use qarail_context::{Context, ToolError};
use qarail_policy::Denial;
use qarail_proof::{Pins, digest};
use qarail_store::Stage;

use super::error::StackError;
use super::site::Memo;

const DEFAULT: &str = "default";
const MAX_MEBIBYTES: u64 = 256;

#[derive(Debug)]
pub(crate) struct Fixture {
    pub(super) name: String,
    pub(super) loader: Loader,
    /// The files that decide what it loads, as far as they can be told.
    pub(crate) pins: Pins,
}

#[derive(Debug)]
pub(super) enum Loader {
    Sql { path: PathBuf, sql: SqlFixture },
    Command(ServiceCommand),
}

impl Fixture {
    /// The configured command of that name, or else the SQL file, read and checked.
    pub(crate) async fn find(context: &Context, name: &str) -> Result<Self, ToolError> {
        let (context, name) = (context.clone(), name.to_owned());
        let found = tokio::task::spawn_blocking(move || {
            let command = context.config().target.environment.fixtures.get(&name);
            let loader = match command {
                Some(command) => Loader::Command(command.clone()),
                None => read(&context, &name)?,
            };
            Ok(Self { name, pins: pins(&context, &loader), loader })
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
        match &self.loader {
            Loader::Sql { sql, .. } => Some(sql),
            Loader::Command(_) => None,
        }
    }
}

/// Records that the database now holds `fixture`.
pub(super) fn note_loaded(stage: &mut Stage, memo: &mut Memo, fixture: Option<&Fixture>) {
    stage.fixture = fixture.map(|fixture| fixture.name.clone());
    stage.fixture_pins = fixture.map(|fixture| fixture.pins.clone()).unwrap_or_default();
    (memo.last_fixture, memo.pristine) = (stage.fixture.clone(), None);
}

fn pins(context: &Context, loader: &Loader) -> Pins {
    let root = context.root();
    let key = |path: &Path| {
        let inside = path.strip_prefix(root).unwrap_or(path).components();
        inside.filter(|part| *part != Component::CurDir).collect::<PathBuf>().display().to_string()
    };
    let command = match loader {
        Loader::Sql { path, sql } => return Pins::from([(key(path), digest(sql.script()))]),
        Loader::Command(command) => &command.command,
    };
    // A script, a file of data, or a Python module; the container may work in the backend's folder.
    let named = command.iter().flat_map(|word| [word.clone(), word.replace('.', "/") + ".py"]);
    let folders = || {
        [""].into_iter().chain(context.config().target.layout.backend.iter().map(String::as_str))
    };
    let paths = named.flat_map(|name| folders().map(move |folder| root.join(folder).join(&name)));
    let files = paths.filter(|path| path.starts_with(root) && path.is_file());
    files.filter_map(|path| Some((key(&path), digest(&fs::read(&path).ok()?)))).collect()
}

/// Whether `name` is a bare word, as fixtures and flags have.
pub(super) fn is_plain(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
}

fn default_file(context: &Context) -> PathBuf {
    context.root().join(context.config().target.environment.seed_sql())
}

fn read(context: &Context, name: &str) -> Result<Loader, ToolError> {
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
    Ok(Loader::Sql { path, sql })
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
