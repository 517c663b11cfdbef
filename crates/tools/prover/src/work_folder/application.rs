//! Keeps the work folder of an application up to date from one start to the next.

use std::path::Path;
use std::sync::Arc;
use std::{fs, io};

use qarail_repo::scratch::Files;
use qarail_runners::PrivateView;
use qarail_sandbox::remove_tree;
use serde::{Deserialize, Serialize};

use super::{CACHE, EXCHANGE, HOME, TEMP, WorkFolder, views};
use crate::Result;
use crate::dependencies::{version_of_all, version_of_packages};
use crate::error::Problem;
use crate::suite::SuiteContext;

/// The folder that holds a [`Copied`] for each private view.
const VIEWS: &str = "views";

/// The versions of a private view's original and of its copy, when that was made.
#[derive(Default, Serialize, Deserialize)]
struct Copied {
    original: String,
    copy: String,
}

impl WorkFolder {
    /// Makes the tree hold `files` for an application, whose data stays wherever it has put that.
    pub(crate) async fn upgrade(
        &mut self,
        context: &SuiteContext<'_>,
        files: &Arc<Files>,
    ) -> Result<()> {
        self.tree.upgrade(files).await?;
        let is_new = !self.folder.join(HOME).exists();
        if is_new {
            for name in [CACHE, EXCHANGE, HOME, TEMP] {
                self.empty(name)?;
            }
            self.link_into_home(context)?;
        }
        for (index, view) in context.environment.private_views.iter().enumerate() {
            self.renew_view(context, view, index).map_err(Problem::io(view.original()))?;
        }
        Ok(())
    }

    /// Copies `view` again if its original has changed. A path that the configuration names may
    /// hold the application's data, so its copy stays once the application has written to it.
    fn renew_view(
        &self,
        context: &SuiteContext<'_>,
        view: &PrivateView,
        index: usize,
    ) -> io::Result<()> {
        let PrivateView::Tree { from, to } = view else { return Ok(()) };
        if context.versions.tracks(to) {
            return Ok(());
        }
        let is_dependency = context.suite.needs.private_views.contains(view);
        let version: fn(&Path) -> String =
            if is_dependency { version_of_packages } else { version_of_all };
        let record = self.folder.join(VIEWS).join(qarail_proof::digest(to.as_bytes()));
        let copied: Copied =
            serde_json::from_slice(&fs::read(&record).unwrap_or_default()).unwrap_or_default();

        let original = version(from);
        let copy = views::prepare_path(self.tree.folder(), to)?;
        if copy.exists() {
            let may_replace = is_dependency || version(&copy) == copied.copy;
            if original == copied.original || !may_replace {
                return Ok(());
            }
            remove_tree(&copy)?;
        }
        self.prepare_view(context, view, index)?;
        let copied = Copied { original, copy: version(&copy) };
        qarail_exec::write_atomically(&record, &serde_json::to_vec(&copied)?)
    }
}
