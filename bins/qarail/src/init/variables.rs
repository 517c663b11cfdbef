//! The variables that a client has to hand on to the servers. Their values are never written.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use qarail_compose::written;
use qarail_config::{Config, TrackerBackend, Variables, VcsBackend};

use super::config::{PASSWORD_VARIABLE, TOKEN_VARIABLE};
use super::files::read_text;

const FORGES: &str = "QARAIL_GITHUB_TOKEN QARAIL_GITHUB_ENTERPRISE_TOKEN QARAIL_GITLAB_TOKEN \
    QARAIL_GITEA_TOKEN QARAIL_GITHUB_API_URL QARAIL_GITLAB_API_URL QARAIL_GITEA_API_URL";
const JIRA: &str = "QARAIL_JIRA_EMAIL QARAIL_JIRA_API_TOKEN QARAIL_JIRA_BASE_URL QARAIL_JIRA_API_URL \
    QARAIL_JIRA_PROJECT_KEY QARAIL_JIRA_SECURITY_PROJECT_KEY QARAIL_JIRA_ISSUE_TYPE";

const QARAIL: &str = "QARAIL_CONFIG QARAIL_STATE QARAIL_RUN QARAIL_DRY_RUN QARAIL_LOG \
    QARAIL_LOG_FORMAT QARAIL_TARGET_BASE_URL QARAIL_TRACKER QARAIL_TRACKER_DRY_RUN QARAIL_VCS \
    QARAIL_DOCKER_BIN QARAIL_GITHUB_REPOSITORY QARAIL_GITHUB_DEFAULT_BRANCH";
/// With those that its signers and credential helpers read.
const GIT: &str = "GIT_SSH GIT_SSH_COMMAND GIT_ASKPASS GIT_SSL_CAINFO GIT_CONFIG_GLOBAL \
    GIT_CONFIG_NOSYSTEM GIT_AUTHOR_NAME GIT_AUTHOR_EMAIL GIT_COMMITTER_NAME GIT_COMMITTER_EMAIL \
    SSH_AUTH_SOCK GNUPGHOME DBUS_SESSION_BUS_ADDRESS XDG_CONFIG_HOME XDG_CACHE_HOME XDG_RUNTIME_DIR";
const DOCKER: &str = "DOCKER_HOST DOCKER_CONTEXT DOCKER_CONFIG DOCKER_CERT_PATH DOCKER_TLS_VERIFY \
    DOCKER_DEFAULT_PLATFORM COMPOSE_FILE COMPOSE_PROFILES COMPOSE_ENV_FILES";
const NETWORK: &str = "HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy all_proxy \
    no_proxy SSL_CERT_FILE SSL_CERT_DIR";
/// What the test runners find their tools by.
const TOOLCHAINS: &str = "VIRTUAL_ENV CONDA_PREFIX PYENV_ROOT PYENV_VERSION POETRY_VIRTUALENVS_PATH \
    UV_PROJECT_ENVIRONMENT NVM_DIR VOLTA_HOME NODE_PATH CARGO_HOME RUSTUP_HOME RUSTUP_TOOLCHAIN \
    RUSTFLAGS GOROOT GOPATH GOMODCACHE GOFLAGS CGO_ENABLED JAVA_HOME MAVEN_HOME GRADLE_USER_HOME";

/// Each of these is handed on as a whole.
const GROUPS: [&str; 7] = [FORGES, JIRA, QARAIL, GIT, DOCKER, NETWORK, TOOLCHAINS];

/// The variables whose presence shows that `init` has written `name` too. A person may have added a
/// vendor's name by hand, so where there are names of qarail's own, only those count.
pub(super) fn written_with(name: &str) -> Vec<&str> {
    if is_of_qaas(name) {
        return Vec::new();
    }
    let own_name = Variables::own_name(name);
    let group = GROUPS.into_iter().find(|group| group.split(' ').any(|it| it == own_name));
    group.unwrap_or(own_name).split(' ').collect()
}

fn is_of_qaas(name: &str) -> bool {
    name.starts_with("QAAS_")
}

/// The credentials that `config` calls for, with the addresses that they belong to. Every server
/// gets them all, since it can redact only the values that it knows.
pub(super) fn credentials(config: &Config, set: &Variables) -> BTreeSet<String> {
    let auth = &config.target.auth;
    let mut names: BTreeSet<_> = auth.credential_variables().collect();
    if names.is_empty() {
        // A new `qarail.yaml` suggests this variable in a comment. Handing it on now means that
        // uncommenting those lines is enough.
        names.insert(if auth.login_path().is_some() { PASSWORD_VARIABLE } else { TOKEN_VARIABLE });
    }
    let tracker = &config.tracker.backend;
    let is_tracker_on_forge = !matches!(tracker, TrackerBackend::Local | TrackerBackend::Jira);
    if config.vcs.backend != VcsBackend::Local || is_tracker_on_forge {
        names.extend(FORGES.split(' '));
    }
    if *tracker == TrackerBackend::Jira {
        names.extend(JIRA.split(' '));
    }
    names.into_iter().flat_map(|name| spellings(name, set)).collect()
}

/// `name`, and those that stand in for it. A name of qaas is only for those who have it `set`.
fn spellings(name: &str, set: &Variables) -> Vec<String> {
    let mut names = Variables::names(name);
    names.retain(|&it| it == name || !is_of_qaas(it) || set.get(it).is_some());
    names.into_iter().map(str::to_owned).collect()
}

/// All that the servers and the programs that they start may read, for a client that withholds
/// whatever is not listed.
pub(super) fn all(config: &Config, set: &Variables, root: &Path) -> BTreeSet<String> {
    let mut names = credentials(config, set);
    for group in GROUPS {
        names.extend(group.split(' ').flat_map(|name| spellings(name, set)));
    }
    names.extend(config.target.confinement.variables.iter().cloned());
    for file in compose_files(config, root) {
        names.extend(written::variables_taken(&read_text(&file)));
    }
    names
}

/// Those that `config` names, and those in the root, which Compose may load or they may extend.
fn compose_files(config: &Config, root: &Path) -> Vec<PathBuf> {
    let named = config.target.environment.compose_files();
    let mut files: Vec<_> = named.iter().map(|file| root.join(file)).collect();
    for entry in fs::read_dir(root).into_iter().flatten().flatten() {
        if written::is_compose_file(&entry.file_name().to_string_lossy()) {
            files.push(entry.path());
        }
    }
    files
}
