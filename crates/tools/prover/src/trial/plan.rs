//! Decides what is tried on the application, from the two versions and the ticket.

use std::collections::HashSet;
use std::path::Path;

use qarail_config::{Mode, ServiceCommand};
use qarail_proof::experiment::CheckRole;
use qarail_proof::{CheckFile, Conditions};
use qarail_repo::scratch::Files;
use qarail_target::TargetError;

use super::Trial;
use crate::Result;
use crate::check_run::{CheckKind, PlannedCheck};
use crate::settings::SELECTOR;
use crate::version::text_of;
use crate::workspace::Workspace;

const DEFAULT_FIXTURE: &str = "default";

/// A path with one of these in it is taken for a migration.
const MIGRATION_NAMES: [&str; 8] =
    ["migrat", "alembic", "flyway", "liquibase", "db/changelog", "drizzle", "prisma", "schema.rb"];
/// So is a new line of source with one of these in it.
const MIGRATION_STATEMENTS: [&str; 5] =
    ["alter table", "create table", "create index", "create unique index", "add constraint"];
const SOURCE_ENDINGS: [&str; 13] =
    ["cs", "ex", "go", "java", "js", "kt", "mjs", "php", "py", "rb", "rs", "sql", "ts"];

impl Trial {
    /// The trial of a change whose ticket has the `cited` checks, in place of the `replaced` ones. What is
    /// left out goes in `notes`.
    pub(crate) async fn plan(
        workspace: &Workspace,
        cited: Vec<PlannedCheck>,
        replaced: &[PlannedCheck],
        notes: &mut Vec<String>,
    ) -> Result<Self> {
        let mode = workspace.mode();
        let can_start = matches!(mode, Mode::Compose | Mode::Process);
        let mut trial = Self::default();
        if can_start {
            trial.checks = committed_checks(workspace).await?;
        } else if !workspace.versions.head.checks.is_empty() {
            notes.push(format!(
                "the checks in `{}` were not run, as the configuration gives no way to start the \
                 application",
                CheckFile::FOLDER
            ));
        }
        // The file of a replaced check stays on the branch until the next commit.
        trial.checks.retain(|file| {
            file.role != CheckRole::New || !replaced.iter().any(|old| old.is_same_as(file))
        });
        for check in cited {
            trial.add_cited(check, notes);
        }
        if mode == Mode::Compose {
            for (name, command) in &workspace.config.target.tests {
                if command.service.is_some() {
                    let mut command = command.clone();
                    command.command.retain(|word| word != SELECTOR);
                    trial.container_suites.push((name.clone(), command));
                }
            }
        }

        // A compose file alone is no reason to start Docker: many a library has one.
        trial.has_application = trial.has_container_tests()
            || trial.checks.iter().any(|check| check.needs_application(workspace))
            || (can_start && workspace.environment().is_described());
        if trial.has_application {
            trial.require_credentials(workspace)?;
            trial.may_migrate = may_migrate(workspace).await?;
            trial.usual_state = usual_state(workspace);
        }
        Ok(trial)
    }

    /// A password that is not set would otherwise show only after minutes of building and testing.
    fn require_credentials(&self, workspace: &Workspace) -> Result<()> {
        let auth = &workspace.config.target.auth;
        for check in &self.checks {
            let CheckKind::Requests(requests) = &check.kind else { continue };
            for role in requests.steps.iter().filter_map(|step| step.role.as_deref()) {
                if let Some(variable) = auth.credential_variable(role)
                    && workspace.identity.variables.get(variable).is_none()
                {
                    return Err(TargetError::NoCredential { variable: variable.to_owned() }.into());
                }
            }
        }
        Ok(())
    }

    /// A ticket's check takes the place of the file that holds it.
    fn add_cited(&mut self, cited: PlannedCheck, notes: &mut Vec<String>) {
        let count = self.checks.len();
        self.checks.retain(|file| file.role == CheckRole::Former || !file.is_same_as(&cited));
        if self.checks.len() == count && !cited.requests().is_empty() {
            notes.push(format!(
                "no file in `{}` holds the check `{}`, so `qarail prove` alone does not run it; `commit` adds it, \
                 unless the ticket is restricted",
                CheckFile::FOLDER,
                cited.name
            ));
        }
        self.checks.push(cited);
    }
}

async fn committed_checks(workspace: &Workspace) -> Result<Vec<PlannedCheck>> {
    let base = &workspace.versions.base.checks;
    let head = &workspace.versions.head.checks;
    let mut checks = Vec::new();
    for (path, bytes) in read(workspace, base).await? {
        if base.get(&path) != head.get(&path) {
            // A change may be what mends a file that did not parse.
            checks.extend(PlannedCheck::in_file(&text_of(&path), &bytes, CheckRole::Former).ok());
        }
    }
    for (path, bytes) in read(workspace, head).await? {
        let is_unchanged = base.get(&path) == head.get(&path);
        let role = if is_unchanged { CheckRole::Unchanged } else { CheckRole::New };
        checks.push(PlannedCheck::in_file(&text_of(&path), &bytes, role)?);
    }
    Ok(checks)
}

/// Each path of `files`, with its content.
async fn read(workspace: &Workspace, files: &Files) -> Result<Vec<(Vec<u8>, Vec<u8>)>> {
    let entries: Vec<_> = files.values().collect();
    Ok(files.keys().cloned().zip(workspace.objects.read(&entries).await?).collect())
}

fn usual_state(workspace: &Workspace) -> Conditions {
    let environment = workspace.environment();
    let sql = workspace.in_project(environment.seed_sql());
    let has_sql = workspace.mode() == Mode::Compose && workspace.versions.base.project.has(&sql);
    let mut state = Conditions::default();
    if has_sql || environment.fixtures.contains_key(DEFAULT_FIXTURE) {
        state.fixture = Some(DEFAULT_FIXTURE.to_owned());
    }
    state
}

async fn may_migrate(workspace: &Workspace) -> Result<bool> {
    let Workspace { versions, objects, config, .. } = workspace;
    let migrate = &config.target.environment.migrate;
    for path in versions.changed_paths() {
        let lower = path.to_lowercase();
        let is_in_folder =
            |folder: &String| Path::new(&path).starts_with(workspace.in_project(folder));
        if MIGRATION_NAMES.iter().any(|name| lower.contains(name))
            || config.target.layout.migrations.iter().any(is_in_folder)
            || migrate.as_ref().is_some_and(|command| names_file(command, &path))
        {
            return Ok(true);
        }
    }

    let is_source =
        |path: &str| path.rsplit_once('.').is_some_and(|(_, end)| SOURCE_ENDINGS.contains(&end));
    for file in versions.read_changed(objects, is_source).await? {
        let old = text_of(&file.old.unwrap_or_default()).to_lowercase();
        let new = text_of(&file.new.unwrap_or_default()).to_lowercase();
        let old_lines: HashSet<&str> = old.lines().collect();
        for line in new.lines().filter(|line| !old_lines.contains(line)) {
            if MIGRATION_STATEMENTS.iter().any(|statement| line.contains(statement)) {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

/// Whether a word of `command` names the file at `path`, as a path or as a Python module. The
/// command may run in any folder above the file.
pub(super) fn names_file(command: &ServiceCommand, path: &str) -> bool {
    let path = Path::new(path);
    command.command.iter().filter(|word| !word.is_empty()).any(|word| {
        path.ends_with(word.trim_start_matches("./"))
            || path.ends_with(word.replace('.', "/") + ".py")
    })
}
