//! The facts about a repository that the rules depend on.

use super::RepoPath;

/// What the rules need to know about one repository.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Landmarks {
    /// Every name that the config, the checkout or the remote gives for the default branch.
    pub default_branches: Vec<String>,
    /// The names of its remotes.
    pub remotes: Vec<String>,
    /// Paths that settings have given a special role.
    pub reserved: Vec<(RepoPath, Reserved)>,
    /// The folders that hold its tests.
    pub tests: Vec<String>,
    /// Symbolic links, each as its own path and its target. A rule that refuses a link refuses its
    /// target too.
    pub links: Vec<(RepoPath, RepoPath)>,
}

impl Landmarks {
    /// `path`, and each name that it has through a link.
    pub(super) fn spellings(&self, path: &RepoPath) -> impl Iterator<Item = RepoPath> {
        let linked = self.links.iter().filter_map(|(link, target)| path.through(link, target));
        std::iter::once(path.clone()).chain(linked)
    }
}

/// A kind of file that no agent may write, whatever its policy says.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reserved {
    /// Git's own files.
    Git,
    /// The list of submodules.
    Submodules,
    /// Settings that change how git stores files, or where.
    Attributes,
    /// qarail's config.
    Config,
    /// qarail's state folder.
    State,
    /// A `.env` file.
    Env,
    /// An MCP client's config.
    ClientConfig,
    /// Instructions for agents.
    Instructions,
    /// The list of required reviewers.
    CodeOwners,
    /// Git hooks, and the settings of hook managers.
    Hooks,
    /// CI workflows.
    Workflows,
    /// Compose files.
    Compose,
}

impl Reserved {
    /// Whether agents may not even read it.
    pub(super) fn is_hidden(self) -> bool {
        matches!(self, Self::Git | Self::State | Self::Env)
    }

    /// A phrase that follows "is".
    pub(super) fn description(self) -> &'static str {
        match self {
            Self::Git => "one of git's own files",
            Self::Submodules => "the list of submodules",
            Self::Attributes => "a setting of how git stores files",
            Self::Config => "qarail's config",
            Self::State => "part of qarail's state",
            Self::Env => "an environment file",
            Self::ClientConfig => "an MCP client's config",
            Self::Instructions => "an instruction file for agents",
            Self::CodeOwners => "the list of code owners",
            Self::Hooks => "part of the git hooks",
            Self::Workflows => "part of the CI workflows",
            Self::Compose => "a compose file",
        }
    }
}
