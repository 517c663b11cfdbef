//! The handle on the configured tracker.

use qarail_config::{Config, Variables};
use qarail_exec::HttpClient;
use qarail_hosts::Tracker;
use qarail_store::Store;
use qarail_tracker::{ProjectKey, Projects, Ticket};

use crate::error::Result;
use crate::settings;

/// The tracker that the configuration names.
#[derive(Debug)]
pub struct Tickets<'a> {
    pub(crate) projects: Projects,
    pub(crate) store: &'a Store,
    /// `None` for the local tracker.
    pub(crate) hosted: Option<Box<dyn Tracker>>,
    /// What the store knows this tracker by.
    pub(crate) name: String,
    pub(crate) is_dry_run: bool,
}

impl<'a> Tickets<'a> {
    /// Checks the settings. Nothing is sent. The addresses of the git remote are asked for only if
    /// the tracker's own has to follow from them.
    pub fn new(
        config: &Config,
        variables: &Variables,
        store: &'a Store,
        http: &HttpClient,
        remote_urls: impl FnOnce() -> Vec<String>,
    ) -> Result<Self> {
        let hosted = settings::hosted(config, variables, http, remote_urls)?;
        let name = match &hosted {
            Some(hosted) => hosted.name(),
            None => "local".to_owned(),
        };
        Ok(Self {
            projects: settings::projects(&config.tracker)?,
            store,
            hosted,
            name,
            is_dry_run: settings::is_dry_run(variables)?,
        })
    }

    /// The projects that tickets are routed to.
    pub fn projects(&self) -> &Projects {
        &self.projects
    }

    /// Fails if a ticket could not be filed in each project, and otherwise says what one would lack.
    /// Nothing is changed.
    pub async fn check_filing(&self) -> Result<Vec<String>> {
        let mut warnings = Vec::new();
        let Some(hosted) = &self.hosted else { return Ok(warnings) };
        for project in self.projects.iter() {
            self.check_private(project).await?;
            // A host may be asked with a write that it has to refuse, and a dry run sends none.
            if !self.is_dry_run {
                warnings.extend(hosted.check_filing(project).await?);
            }
        }
        Ok(warnings)
    }

    /// Whether what is restricted may be written on `ticket`. On a host, one that is confidential in
    /// the public project will not do: anyone may be its author, and its files are public.
    pub(crate) fn keeps_secrets(&self, ticket: &Ticket) -> bool {
        match self.hosted {
            Some(_) => self.projects.is_restricted(ticket.key.project()),
            None => ticket.restricted,
        }
    }

    /// Refuses the restricted project if others than its members can read it.
    pub(crate) async fn check_private(&self, project: &ProjectKey) -> Result<()> {
        if let Some(hosted) = &self.hosted
            && self.projects.is_restricted(project)
        {
            hosted.check_private(project).await?;
        }
        Ok(())
    }

    /// Whether writes are only recorded in the ledger, and never reach the tracker.
    pub fn is_dry_run(&self) -> bool {
        self.is_dry_run
    }
}
