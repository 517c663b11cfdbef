//! Making sure that the application's next request finds the database.

use std::collections::BTreeSet;

use qarail_compose::{Container, Details, plan};
use qarail_context::ToolError;

use super::data::Data;
use super::quoted;
use super::ready::Awaited;

impl Data<'_> {
    /// Restarts the services that would trip over dead connections, and returns all that were
    /// restarted. A pool that does not test its connections fails once for each.
    pub(super) async fn reconnect(&self) -> Result<Vec<String>, ToolError> {
        let job = self.job;
        let api_url = job.api_url(&self.model, &self.containers);
        let api = job.api(&self.model).map(|api| api.service).zip(api_url.as_deref());

        let services: BTreeSet<_> = match &job.settings().restart_on_reset {
            Some(services) => services.iter().map(String::as_str).collect(),
            None => {
                let mut services = self.services_at(self.cut_off.iter().map(String::as_str));
                services.remove(&*self.database()?.service);
                if let Some((service, url)) = api
                    && services.contains(service)
                    && self.has_reconnected(service, url).await?
                {
                    services.remove(service);
                }
                services
            }
        };

        let is_stale = |it: &&Container| it.is_running() && services.contains(&*it.service);
        let stale: Vec<_> = self.containers.iter().filter(is_stale).collect();
        let mut restarted = self.restarted.clone();
        restarted.extend(stale.iter().map(|container| container.service.clone()));
        self.restart(stale).await?;
        Ok(restarted.into_iter().collect())
    }

    /// Restarts `containers`, and waits until they are ready.
    pub(crate) async fn restart(&self, containers: Vec<&Container>) -> Result<(), ToolError> {
        if containers.is_empty() {
            return Ok(());
        }
        let (job, api_url) = (self.job, self.job.api_url(&self.model, &self.containers));
        let api = job.api(&self.model).map(|api| api.service).zip(api_url.as_deref());
        let services: BTreeSet<_> = containers.iter().map(|it| &*it.service).collect();
        job.step(format!("restarting {}", quoted(&services)));
        job.run(plan::restart(containers.iter().map(|it| &it.id))).await?;
        job.wait_for(&Awaited { services, api, trusts_answer: true, ..Awaited::default() })
            .await
            .map(drop)
    }

    /// Whether the API passes its health path at the first try, and on a new connection.
    async fn has_reconnected(&self, service: &str, url: &str) -> Result<bool, ToolError> {
        if !self.job.ask_health(url).await.is_some_and(|status| status.is_success()) {
            return Ok(false);
        }
        let version = self.details.iter().find(|it| it.service() == service).map(Details::version);
        if version.is_some() && self.job.memo().await?.reconnects == version {
            return Ok(true);
        }
        let report = self.ask(|postgres| postgres.clients()).await?;
        let is_back = self.services_at(report.clients()).contains(service);
        self.job.update(|_, memo| memo.reconnects = version.filter(|_| is_back)).await?;
        Ok(is_back)
    }

    fn services_at<'s>(&self, addresses: impl Iterator<Item = &'s str>) -> BTreeSet<&str> {
        let owner = |address| self.details.iter().find(|details| details.has_address(address));
        addresses.filter_map(owner).map(Details::service).collect()
    }
}
