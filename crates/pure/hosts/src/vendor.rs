//! What sets one vendor's hosts apart, as plain data.

use qarail_tracker::ProjectKey;

use crate::{Api, Forge, Remote, Site, Tracker};

/// How to talk to a vendor's API.
#[derive(Debug)]
pub struct Vendor {
    /// As people write it.
    pub name: &'static str,
    /// The headers of every request.
    pub(crate) headers: &'static [(&'static str, &'static str)],
    /// The variable that usually holds the token.
    pub token_variable: &'static str,
    /// The variables whose token a site may see, in the order in which they are tried.
    pub(crate) token_variables: fn(&Site) -> &'static [&'static str],
    /// A command that prints the token for the host that is added to it, if there is one.
    pub(crate) token_command: &'static [&'static str],
    /// What to do if there is no token, or it is refused.
    pub(crate) login_remedy: &'static str,
}

/// A vendor that hosts repositories, with their tickets and pull requests.
#[derive(Debug)]
pub struct CodeHost {
    /// How to talk to it.
    pub vendor: Vendor,
    /// Its value for `tracker.backend` and `vcs.backend`.
    pub backend: &'static str,
    /// The path of the API on a server that people run themselves.
    pub(crate) api_path: &'static str,
    /// The API of the vendor's own service, if there is one that most people mean.
    pub(crate) public_api: Option<&'static str>,
    /// The API for a remote on one of the vendor's own services, where that is not at `api_path`.
    pub(crate) own_api: fn(&Remote) -> Option<String>,
    /// Parts of a host's name that give the vendor away.
    pub(crate) host_words: &'static [&'static str],
    /// A path below the API that needs no token, and words that only this vendor answers it with.
    pub(crate) greeting: (&'static str, &'static [&'static str]),
    /// Whether a repository may lie in groups within groups.
    pub(crate) has_subgroups: bool,
    /// Where it looks for a pull request's template, before the places that all forges know.
    pub templates: &'static [&'static str],
    /// Makes the adapter for tickets.
    pub tracker: fn(Api) -> Box<dyn Tracker>,
    /// Makes the adapter for one repository's pull requests.
    pub forge: fn(Api, ProjectKey) -> Box<dyn Forge>,
}

impl CodeHost {
    /// Whether the name of the remote's host shows that it is one of this vendor's.
    pub fn is_named_by(&self, remote: &Remote) -> bool {
        self.host_words.iter().any(|word| remote.host().contains(word))
    }

    /// Whether `api`, asked with no token, answers as one of this vendor's.
    pub async fn answers_at(&self, api: &Api) -> bool {
        let (path, words) = self.greeting;
        let answer = match api.send(api.get(&[path])).await {
            Ok(reply) => reply.text(),
            Err(refusal) => refusal.to_string(),
        };
        words.iter().any(|word| answer.contains(word))
    }

    /// `text` as the name of a repository, if it has the form that this vendor's have.
    pub fn repository(&self, text: &str) -> Option<ProjectKey> {
        let path = text.trim().trim_matches('/');
        let project: ProjectKey = path.strip_suffix(".git").unwrap_or(path).parse().ok()?;
        let is_owner_and_name = project.as_str().split('/').count() == 2;
        if is_owner_and_name || (self.has_subgroups && project.is_repository()) {
            return Some(project);
        }
        None
    }
}
