//! Whether a check got into an operation that the project's description protects, with no login.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use qarail_checks::{Check, Observed, Outcome, Statuses};
use qarail_context::Context;
use qarail_contract::evidence::locate;
use qarail_contract::{MAX_BYTES, Progress, Sources, Spec};
use qarail_exec::heavy;

/// The project's description, which is read when the first check needs it and then kept.
#[derive(Debug, Default)]
pub struct Protection(Arc<OnceLock<Option<Spec>>>);

impl Protection {
    /// Only a check that has failed can be filed, so the description is read for no other.
    pub async fn was_bypassed(
        &self,
        context: &Context,
        check: &Check,
        observed: &[Observed],
    ) -> bool {
        let mut served = Vec::new();
        for (step, observed) in check.steps.iter().zip(observed) {
            if step.is_anonymous() && Statuses::SUCCESS.contains(observed.status) {
                served.push(format!("{} {}", step.request.method(), step.request.path()));
            }
        }
        if served.is_empty() || Outcome::of(observed) == Outcome::Passes {
            return false;
        }

        let root = context.root().to_owned();
        let name = context.config().target.layout.spec().to_owned();
        let kept = Arc::clone(&self.0);
        heavy(move |_| {
            let Some(spec) = kept.get_or_init(|| read(&root, &name)) else { return false };
            served.iter().any(|endpoint| {
                locate(spec, endpoint, None).is_ok_and(|(operation, _)| operation.is_protected())
            })
        })
        .await
    }
}

/// The description `name`, if the project has one that can be read from its own files.
fn read(root: &Path, name: &str) -> Option<Spec> {
    let read_file = |name: &str| {
        let path = root
            .join(name)
            .canonicalize()
            .ok()
            .filter(|path| path.starts_with(root) && path.is_file())?;
        qarail_exec::read_at_most(&path, MAX_BYTES + 1).ok()
    };
    let mut sources = Sources::new(name, &read_file(name)?).ok()?;
    loop {
        match sources.read().ok()? {
            Progress::Done(spec) => return Some(spec),
            Progress::Needs(wanted) => {
                for file in wanted {
                    sources.add(&file.name, &read_file(&file.name)?).ok()?;
                }
            }
        }
    }
}
