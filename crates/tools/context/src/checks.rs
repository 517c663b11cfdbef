//! Calling the target and storing checks, for every tool that makes one.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use qarail_exec::Command;
use qarail_policy::{AgentName, ControlEnvironment};
use qarail_proof::{Check, Conditions, Observed, RecordedCheck, StoredCheck, TokenPlace};
use qarail_store::{ArtifactUri, Kind, Source};
use qarail_target::{Sessions, Target};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::{Call, ToolError};

/// A check that has been stored.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Kept {
    /// Its address.
    pub uri: ArtifactUri,
    /// What was stored.
    pub record: RecordedCheck,
    /// Why it is evidence only, and cannot be run again, if that is so.
    pub warning: Option<String>,
}

/// Each agent has its own logins, so that what one does in a session changes no other's evidence.
#[derive(Default)]
struct Logins(Mutex<HashMap<AgentName, Arc<Sessions>>>);

impl Logins {
    fn of(&self, agent: &AgentName) -> Arc<Sessions> {
        let mut logins = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        Arc::clone(logins.entry(agent.clone()).or_default())
    }
}

#[doc(hidden)] // Only qarail's own tools make checks.
impl Call {
    /// The running application, as the calling agent may use it.
    pub async fn target(&self) -> Result<Target<'_>, ToolError> {
        let context = self.context();
        Ok(Target::builder()
            .url(self.target_url().await?)
            .auth(&self.config().target.auth)
            .variables(context.variables())
            .http(context.http())
            .control(self.permit(ControlEnvironment))
            .sessions(context.shared::<Logins>().of(self.agent().name()))
            .on_credential(Box::new(|credential| context.redactor().learn(credential)))
            .build())
    }

    /// What a check that runs now runs under.
    pub async fn conditions(&self) -> Result<Conditions, ToolError> {
        let git = Command::new("git").args(["rev-parse", "--verify", "--quiet", "HEAD"]);
        let head = git.current_dir(self.context().root()).output().await;
        // The root need not be a repository.
        let head = head.map(|output| output.stdout.text().trim().to_owned()).unwrap_or_default();
        let stage = self.stage().await?;
        let mut conditions = Conditions::default();
        conditions.commit = Some(head).filter(|commit| !commit.is_empty());
        (conditions.fixture, conditions.clock) = (stage.fixture, stage.clock);
        (conditions.branch, conditions.flags) = (stage.branch, stage.flags);
        if conditions.fixture.is_some() {
            conditions.pins = stage.fixture_pins;
        }
        Ok(conditions)
    }

    /// `check` without credentials. If it had any, it is no longer the same check.
    pub fn without_credentials(&self, check: &Check) -> Result<Check, ToolError> {
        let mut check = check.clone();
        let configured = self.config().target.auth.token_header.as_deref().map(TokenPlace::header);
        for step in &mut check.steps {
            step.request.withhold_credentials(configured.as_ref().unwrap_or(&step.token_place));
        }
        self.redacted(&check)
    }

    /// Stores a check that has just run, without credentials, and records it.
    pub async fn keep(
        &self,
        check: &Check,
        conditions: &Conditions,
        observed: Vec<Observed>,
    ) -> Result<Kept, ToolError> {
        let stored = self.without_credentials(check)?;
        let record =
            RecordedCheck::new(stored, self.redacted(conditions)?, self.redacted(&observed)?);
        let is_whole = record.check == *check && record.conditions == *conditions;
        let uri = self.store_check(&StoredCheck::Requests(record.clone()), is_whole).await?;
        let warning = (!is_whole).then(|| {
            format!("{uri} is stored without its credential and cannot be replayed: use `role`")
        });
        Ok(Kept { uri, record, warning })
    }

    /// Stores `check`, which holds no credential. One that `is_whole` can be replayed.
    pub async fn store_check(
        &self,
        check: &StoredCheck,
        is_whole: bool,
    ) -> Result<ArtifactUri, ToolError> {
        let content = serde_json::to_vec_pretty(check).map_err(ToolError::internal)?;
        let title = check.title();
        let words = title.split(|c: char| !c.is_ascii_alphanumeric()).filter(|it| !it.is_empty());
        let slug = words.collect::<Vec<_>>().join("-").to_lowercase();
        let name = format!("check-{}.json", crate::page::head(&slug, 150));
        let (source, kind) =
            if is_whole { (Source::Check, Kind::Check) } else { (Source::Server, Kind::Artifact) };

        let mut transaction = self.write().await?;
        let uri = transaction.put_artifact(self.run().await?, &name, &content, source).await?;
        let (outcome, commit) = (check.outcome(), &check.conditions().commit);
        let detail = json!({"uri": uri, "title": title, "outcome": outcome, "commit": commit});
        self.record_in(&mut transaction, kind, detail).await?;
        transaction.commit().await?;
        Ok(uri)
    }

    /// `original` with no credential in any of its text.
    pub fn redacted<T: Serialize + DeserializeOwned>(&self, original: &T) -> Result<T, ToolError> {
        let mut value = serde_json::to_value(original).map_err(ToolError::internal)?;
        self.context().redactor().value(&mut value);
        serde_json::from_value(value).map_err(ToolError::internal)
    }
}
