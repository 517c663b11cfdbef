//! Decides which suites a proof runs, and how. That comes from the base or from the operator, so
//! that a change cannot loosen the rules that judge it.

use std::path::Path;
use std::time::Duration;

use qarail_config::{Config, Target, TestCommand, Variables};
use qarail_proof::ChangedManifests;
use qarail_repo::scratch::{Files, Objects};
use qarail_runners::{
    Configured, Machine, Suite, installed_dependencies, may_hold_runner_settings, runner_settings,
};
use qarail_sandbox::Limits;

use crate::Result;
use crate::error::Problem;
use crate::version::{Versions, regular_file};
use crate::workspace::Workspace;

/// The file of the base that a proof takes its settings from.
pub const CONFIG_FILE: &str = "qarail.yaml";
/// What an agent's selector replaces in a test command.
pub(crate) const SELECTOR: &str = "{selector}";

/// A suite, and how it is to be run.
#[derive(Debug)]
pub(crate) struct PlannedSuite {
    pub(crate) suite: Suite,
    pub(crate) limits: Limits,
    /// Whether the proof goes on without it if it cannot run. That holds if it was only recognised,
    /// and the change touches neither its language nor its folder.
    pub(crate) is_optional: bool,
    /// Whether qarail recognised it, and nobody configured it.
    pub(crate) is_recognised: bool,
}

/// The configuration in `files`, or the default one if they have none.
pub(crate) async fn committed_config(objects: &Objects, files: &Files) -> Result<Config> {
    let content = match regular_file(files, CONFIG_FILE.as_bytes()) {
        Some(entry) => objects.read(&[entry]).await?.concat(),
        None => Vec::new(),
    };
    Ok(parse(&content).map_err(Problem::Config)?)
}

/// Whether the base names test commands, and the workspace's configuration has others.
pub(crate) async fn tests_differ_from_base(workspace: &Workspace) -> bool {
    match committed_config(&workspace.objects, &workspace.versions.base.files).await {
        Ok(Config { target, .. }) => {
            !target.tests.is_empty() && target.tests != workspace.config.target.tests
        }
        Err(_) => false,
    }
}

fn parse(content: &[u8]) -> Result<Config, qarail_config::ConfigError> {
    Config::parse(content, &Variables::default())
}

/// The suites to run on this machine: the operator's command, or the configured ones, or those that are recognised.
pub(crate) fn suites(
    overrides: &TestCommand,
    target: &Target,
    has_container_tests: bool,
    versions: &Versions,
    machine: &dyn Machine,
) -> Result<Vec<PlannedSuite>> {
    let mut commands: Vec<TestCommand> =
        target.tests.values().filter(|command| command.service.is_none()).cloned().collect();
    // A project whose tests are configured for containers need not have set them up here too.
    let is_configured = !commands.is_empty() || has_container_tests;
    if !is_configured || !overrides.command.is_empty() {
        commands = vec![overrides.clone()];
    }

    let mut suites = Vec::new();
    for mut command in commands {
        if !overrides.setup.is_empty() {
            command.setup = overrides.setup.clone();
        }
        command.timeout_s = overrides.timeout_s.or(command.timeout_s);
        suites.extend(suites_of(&command, versions, machine)?);
    }
    Ok(suites)
}

/// The suites that one entry of the configuration stands for.
pub(crate) fn suites_of(
    command: &TestCommand,
    versions: &Versions,
    machine: &dyn Machine,
) -> Result<Vec<PlannedSuite>> {
    let mut limits = Limits::default();
    if let Some(seconds) = command.timeout_s {
        limits.time = Duration::from_secs(seconds.get().into());
        // A timeout replaces both limits, so that of silence is put out of reach.
        limits.silence = limits.time * 2;
    }
    let is_recognised = command.command.is_empty();
    let found = if is_recognised {
        recognised_suites(command.folder.as_deref().unwrap_or_default(), versions, machine)?
    } else {
        configured_suites(command, versions, machine)?
    };
    let mut suites = Vec::new();
    for mut suite in found {
        if !command.setup.is_empty() {
            suite.setup = vec![command.setup.clone()];
        }
        let is_concerned = versions.changed_paths().any(|path| suite.is_concerned_by(&path));
        let is_optional = is_recognised && !is_concerned;
        suites.push(PlannedSuite { suite, limits, is_optional, is_recognised });
    }
    Ok(suites)
}

/// The suites that qarail recognises in `folder` and below it.
fn recognised_suites(
    folder: &str,
    versions: &Versions,
    machine: &dyn Machine,
) -> Result<Vec<Suite>> {
    let Versions { base, head, .. } = versions;
    let mut suites = Suite::recognise(&base.project, &head.project, machine);
    suites.retain(|suite| folder == "." || as_path(&suite.folder).starts_with(as_path(folder)));
    if folder.is_empty() && !suites.is_empty() {
        // The other suites could pass a change to a package whose own tests never ran.
        for path in versions.changed_paths() {
            if let Some(package) = Suite::unknown_package(&path, &base.project, &suites) {
                let manifest = Path::new(package).join("package.json");
                return Err(Problem::UnknownScript(manifest.display().to_string()).into());
            }
        }
    }
    Ok(suites)
}

fn configured_suites(
    command: &TestCommand,
    versions: &Versions,
    machine: &dyn Machine,
) -> Result<Vec<Suite>> {
    // Only `run_test` fills in the placeholder. A proof starts from the whole suite.
    let mut words = command.command.clone();
    words.retain(|word| word != SELECTOR);
    let configured = Configured {
        command: &words,
        folder: command.folder.as_deref().unwrap_or_default(),
        junit: command.junit.as_deref(),
    };
    Ok(Suite::configured(configured, &versions.base.project, machine).map_err(Problem::Command)?)
}

/// The configured folders of tests. One that holds a folder of code does not count.
pub(crate) fn test_folders(target: &Target) -> Vec<String> {
    let layout = &target.layout;
    let mut folders = layout.tests.clone();
    folders.retain(|tests| {
        let mut code = layout.backend.iter().chain(&layout.frontend);
        !code.any(|code| as_path(code).starts_with(as_path(tests)))
    });
    folders.push("qa/repro".to_owned());
    folders
}

fn as_path(folder: &str) -> &Path {
    Path::new(folder.trim_start_matches("./"))
}

/// The files in which the change alters what the tests run with.
pub(crate) async fn changed_manifests(
    objects: &Objects,
    versions: &Versions,
) -> Result<ChangedManifests> {
    let is_wanted = |path: &str| {
        path == CONFIG_FILE
            || path.ends_with("requirements.txt")
            || may_hold_runner_settings(path, &versions.base.project)
    };
    let mut changed = ChangedManifests::default();
    for file in versions.read_changed(objects, is_wanted).await? {
        let old = file.old.unwrap_or_default();
        let new = file.new.unwrap_or_default();
        if installed_dependencies(&file.path, &old) != installed_dependencies(&file.path, &new) {
            changed.dependencies.push(file.path.clone());
        }
        let differs = if file.path == CONFIG_FILE {
            proof_settings(&old) != proof_settings(&new)
        } else {
            runner_settings(&file.path, &old) != runner_settings(&file.path, &new)
        };
        if differs {
            changed.settings.push(file.path);
        }
    }
    Ok(changed)
}

/// All that a configuration says about proofs, or `None` if it cannot be read.
fn proof_settings(content: &[u8]) -> Option<impl PartialEq + use<>> {
    let Config { target, thresholds, contract, .. } = parse(content).ok()?;
    // These sections cannot be compared as they are, but all that they hold is printed.
    let of_application = format!("{:?}", (target.environment, target.auth, contract));
    Some((target.tests, target.test_env, target.confinement, thresholds.flake_runs, of_application))
}
