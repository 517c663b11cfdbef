//! A project's settings, and what the token may do there.

use qarail_tracker::ProjectKey;
use serde::Deserialize;

use super::in_project;
use crate::error::Result;
use crate::{Api, HostError};

/// The lowest role that may set labels, which is Planner.
const MAY_LABEL: u32 = 15;
/// The lowest role that may push and open merge requests, which is Developer.
const MAY_DEVELOP: u32 = 30;

#[derive(Deserialize)]
pub(super) struct Project {
    pub(super) id: u64,
    visibility: Option<String>,
    archived: Option<bool>,
    pub(super) issues_enabled: Option<bool>,
    pub(super) merge_requests_enabled: Option<bool>,
    enforce_auth_checks_on_uploads: Option<bool>,
    can_create_merge_request_in: Option<bool>,
    permissions: Option<Permissions>,
}

#[derive(Deserialize)]
struct Permissions {
    project_access: Option<Access>,
    group_access: Option<Access>,
}

#[derive(Deserialize)]
struct Access {
    access_level: u32,
}

impl Project {
    pub(super) async fn read(api: &Api, name: &ProjectKey) -> Result<Self> {
        api.ask(in_project(api, name.as_str(), &[])).await
    }

    /// The project `name`, unless something shows that the token cannot write there.
    pub(super) async fn read_for_writing(api: &Api, name: &ProjectKey) -> Result<Self> {
        #[derive(Deserialize)]
        struct Token {
            scopes: Vec<String>,
        }
        let project = Self::read(api, name).await?;
        if project.archived == Some(true) {
            return Err(HostError::not_ready(name, "is archived"));
        }
        match api.ask::<Token>(api.get(&["personal_access_tokens", "self"])).await {
            Ok(token) if !token.scopes.iter().any(|scope| scope == "api") => {
                Err(HostError::Forbidden("it needs the scope `api`".to_owned()))
            }
            // An OAuth token cannot be asked about.
            Ok(_) | Err(HostError::Refused(_) | HostError::NotFound(_)) => Ok(project),
            Err(error) => Err(error),
        }
    }

    /// `internal` is not private: it means everyone who has an account.
    pub(super) fn is_private(&self) -> bool {
        self.visibility.as_deref() == Some("private")
    }

    /// Whether it is private, and yet anyone with the address of an uploaded picture may fetch that.
    pub(super) fn exposes_pictures(&self) -> bool {
        self.is_private() && self.enforce_auth_checks_on_uploads != Some(true)
    }

    pub(super) fn may_label(&self) -> bool {
        self.role().is_some_and(|role| role >= MAY_LABEL)
    }

    /// Whoever sees a private project is a member, though a role through a shared group is not shown.
    pub(super) fn has_unseen_role(&self) -> bool {
        self.is_private() && self.role().is_none()
    }

    pub(super) fn may_open_merge_requests(&self) -> bool {
        self.can_create_merge_request_in != Some(false)
            && self.role().is_none_or(|role| role >= MAY_DEVELOP)
    }

    /// The token's role. An administrator needs none, and may have none.
    fn role(&self) -> Option<u32> {
        let Permissions { project_access, group_access } = self.permissions.as_ref()?;
        project_access.iter().chain(group_access).map(|access| access.access_level).max()
    }
}
