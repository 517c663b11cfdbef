//! Turns one command of a run into a job for the sandbox, with its variables and its mounts.

use std::collections::BTreeMap;
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use qarail_runners::{Plan, PrivateView, Request, Selection};
use qarail_sandbox::{Job, Mount, Sandbox};

use super::{CACHE, EXCHANGE, HOME, OVERLAYS, TEMP, WorkFolder, views};
use crate::Result;
use crate::error::Problem;
use crate::suite::SuiteContext;

impl WorkFolder {
    /// Runs `command` in `folder`, and returns its exit status, or `None` if a signal ended it.
    pub(super) async fn execute(
        &self,
        context: &SuiteContext<'_>,
        run_name: &str,
        command: &[String],
        folder: &Path,
        plan: &Plan,
    ) -> Result<Option<i32>> {
        self.empty(TEMP)?;
        let job = self.job(context, command, folder, plan)?;
        context.sandbox.run(&job).await.map_err(|cause| {
            Problem::Run { run: run_name.to_owned(), cause }.with_output(&self.last_lines())
        })
    }

    /// The job that runs one of an application's commands in the folder of its suite.
    pub(crate) fn application_job(
        &self,
        context: &SuiteContext<'_>,
        command: &[String],
    ) -> Result<Job> {
        let plan = context.suite.runner.plan(&Request {
            selection: &Selection::All,
            project: &context.versions.head.project,
            folders: &self.folders(context),
            is_serial: false,
        });
        self.job(context, command, &self.visible_tree(context).join(&context.suite.folder), &plan)
    }

    fn job(
        &self,
        context: &SuiteContext<'_>,
        command: &[String],
        folder: &Path,
        plan: &Plan,
    ) -> Result<Job> {
        let mut command = command.to_vec();
        // A program such as `.venv/bin/python` is in the checkout, but not in the tree.
        if let Some(program) = command.first_mut()
            && program.contains('/')
            && let Some(installed) =
                context.environment.installed_program(program, context.suite, context.machine)
        {
            *program = installed.display().to_string();
        }
        Ok(Job {
            command,
            folder: folder.to_owned(),
            variables: self.variables(context, plan),
            mounts: self.prepare_mounts(context).map_err(Problem::io(&self.folder))?,
            port: context.port,
            limits: context.limits,
            log: self.log(),
        })
    }

    /// Where a job in `sandbox` sees the file `name` of its exchange folder.
    pub(crate) fn exchanged_file(&self, sandbox: &Sandbox, name: &str) -> PathBuf {
        self.visible_in(sandbox, EXCHANGE).join(name)
    }

    /// Where a job sees the tree. If the sandbox allows, that is in place of the checkout, so that
    /// an editable install or a workspace link leads to the tree's code.
    pub(super) fn visible_tree<'a>(&'a self, context: &'a SuiteContext<'_>) -> &'a Path {
        if context.sandbox.can_mount() { context.machine.checkout() } else { self.tree.folder() }
    }

    /// Where a job sees the folder `name`, which lies beside the tree.
    pub(super) fn visible_folder(&self, context: &SuiteContext<'_>, name: &str) -> PathBuf {
        self.visible_in(&context.sandbox, name)
    }

    fn visible_in(&self, sandbox: &Sandbox, name: &str) -> PathBuf {
        if sandbox.can_mount() { Path::new("/qarail").join(name) } else { self.folder.join(name) }
    }

    fn visible_temp(&self, context: &SuiteContext<'_>) -> PathBuf {
        if context.sandbox.can_mount() { "/tmp".into() } else { self.folder.join(TEMP) }
    }

    fn variables(&self, context: &SuiteContext<'_>, plan: &Plan) -> BTreeMap<String, String> {
        let mut variables = context.environment.variables.clone();
        for (name, value) in &plan.variables {
            // The project's own `PYTHONPATH` is kept, after the runner's.
            let value = match variables.get(name) {
                Some(own) if name == "PYTHONPATH" => format!("{value}:{own}"),
                _ => value.clone(),
            };
            variables.insert(name.clone(), value);
        }

        let temp = self.visible_temp(context).display().to_string();
        if !context.sandbox.can_mount() {
            // Java ignores `TMPDIR`, and would be refused `/tmp`.
            let option = format!("-Djava.io.tmpdir={temp}");
            variables.entry("JAVA_TOOL_OPTIONS".to_owned()).or_insert(option);
        }
        let mut path = Vec::new();
        for folder in &context.environment.path {
            path.push(self.visible_tree(context).join(folder).display().to_string());
        }
        let home = self.visible_folder(context, HOME).display().to_string();
        variables.insert("PATH".to_owned(), path.join(":"));
        variables.insert("HOME".to_owned(), home);
        variables.insert("TMPDIR".to_owned(), temp);
        variables
    }

    /// Makes the places for the job's mounts, and returns the mounts.
    fn prepare_mounts(&self, context: &SuiteContext<'_>) -> io::Result<Vec<Mount>> {
        let tree = self.visible_tree(context);
        let mut mounts = vec![
            Mount::Folder { real: self.folder.join(TEMP), at: self.visible_temp(context) },
            Mount::Folder { real: self.tree.folder().to_owned(), at: tree.to_owned() },
        ];
        for name in [EXCHANGE, HOME, CACHE] {
            let at = self.visible_folder(context, name);
            mounts.push(Mount::Folder { real: self.folder.join(name), at });
        }
        for (index, view) in context.environment.private_views.iter().enumerate() {
            if let Some(overlay) = self.prepare_view(context, view, index)? {
                mounts.push(overlay);
            }
        }
        if context.sandbox.can_mount() {
            // A readable folder of the checkout, such as `.venv`, is mounted inside the tree.
            for readable in context.sandbox.access().readable() {
                if let Ok(in_tree) = readable.strip_prefix(tree)
                    && let Some(in_tree) = in_tree.to_str()
                {
                    views::prepare_path(self.tree.folder(), in_tree)?;
                }
            }
        }
        Ok(mounts)
    }

    /// Returns the overlay that provides `view`, or else provides it by a link or a copy.
    pub(super) fn prepare_view(
        &self,
        context: &SuiteContext<'_>,
        view: &PrivateView,
        index: usize,
    ) -> io::Result<Option<Mount>> {
        let original = view.original();
        let tree = self.visible_tree(context);
        // Where the job sees the view, and where a link or a copy would have to go.
        let (at, destination) = match view {
            PrivateView::Tree { to, .. } => {
                (tree.join(to), Some(views::prepare_path(self.tree.folder(), to)?))
            }
            PrivateView::Cache { to, is_required, .. } => {
                let path = views::prepare_path(&self.folder.join(CACHE), to)?;
                let destination = if *is_required { Some(path) } else { None };
                (self.visible_folder(context, CACHE).join(to), destination)
            }
            PrivateView::InPlace(_) => (original.to_owned(), None),
        };

        let real = original.canonicalize()?;
        if let Some(link) = &destination
            && original.is_symlink()
            && context.sandbox.access().can_read(&real)
        {
            // It leads to an installation whose own relative links would break in a copy.
            symlink(real, link)?;
            return Ok(None);
        }
        if context.has_overlays && original.is_dir() {
            let changes = self.folder.join(OVERLAYS).join(index.to_string());
            return Ok(Some(Mount::Overlay { original: original.to_owned(), changes, at }));
        }
        if let Some(copy) = destination
            && !copy.exists()
        {
            views::copy(original, &copy, context.machine.checkout(), tree)?;
        }
        Ok(None)
    }
}
