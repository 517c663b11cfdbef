//! Labels. Gitea knows them by id, makes none by itself, and lets two have the same name.

use qarail_tracker::ProjectKey;
use serde::Deserialize;
use serde_json::json;

use super::full_pages;
use super::issues::Issues;
use crate::error::Result;

const GREY: &str = "#8a8a8a";

#[derive(Deserialize)]
pub(super) struct Label {
    pub(super) id: u64,
    pub(super) name: String,
}

pub(super) struct Lookup {
    pub(super) ids: Vec<u64>,
    /// The names that the repository has no label for.
    pub(super) missing: Vec<String>,
}

impl Issues {
    /// Reads the labels of `project` until it has seen all of `names`.
    pub(super) async fn look_up(&self, project: &ProjectKey, names: Vec<String>) -> Result<Lookup> {
        let mut lookup = Lookup { ids: Vec::new(), missing: names };
        let request = full_pages(self.api.in_repository(project, &["labels"]));
        let mut pages = self.api.pages(request, |label: Label| Some(label));
        while !lookup.missing.is_empty()
            && let Some(page) = pages.next().await?
        {
            for label in page {
                // A label of qarail's has hyphens where the repository's may have spaces.
                let existing = label.name.replace(' ', "-");
                let is_it = |name: &String| name.eq_ignore_ascii_case(&existing);
                if lookup.missing.iter().any(is_it) {
                    lookup.missing.retain(|name| !is_it(name));
                    lookup.ids.push(label.id);
                }
            }
        }
        Ok(lookup)
    }

    /// Makes the label `name`, and returns its id.
    pub(super) async fn make_label(&self, project: &ProjectKey, name: &str) -> Result<u64> {
        let request = self.api.in_repository(project, &["labels"]);
        let label: Label = self.api.ask(request.post(json!({"name": name, "color": GREY}))).await?;
        Ok(label.id)
    }
}
