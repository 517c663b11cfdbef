//! Makes one run: puts a version of the files in a tree, starts the runner there, and reads its
//! report. The scheduler decides which runs a work folder gets, and they take turns in it.

mod application;
mod job;
mod reports;
pub(crate) mod views;

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use qarail_repo::scratch::{Files, Objects, Tree};
use qarail_runners::{
    Ending, Exit, Folders, Plan, PrivateView, Project, Report, Reports, Request, Selection,
};
use qarail_sandbox::remove_tree;

use crate::Result;
use crate::error::Problem;
use crate::suite::SuiteContext;

// These folders are emptied before each run.
const EXCHANGE: &str = "exchange";
const HOME: &str = "home";
const TEMP: &str = "tmp";
// These are emptied before each suite.
const CACHE: &str = "cache";
const OVERLAYS: &str = "overlays";

#[derive(Debug, Clone, Copy)]
pub(crate) struct Run<'a> {
    /// What an error calls the run.
    pub(crate) name: &'a str,
    pub(crate) files: &'a Arc<Files>,
    /// The version whose tests are in `files`.
    pub(crate) project: &'a Project,
    pub(crate) selection: &'a Selection,
    pub(crate) has_canary: bool,
}

/// A tree of the project's files, with the home, cache and temporary folders of its runs.
#[derive(Debug)]
pub(crate) struct WorkFolder {
    folder: PathBuf,
    objects: Arc<Objects>,
    tree: Tree,
    state: TreeState,
}

#[derive(Debug)]
enum TreeState {
    /// The present suite has not used the tree.
    Unused,
    /// The tree holds the suite's private views, but its files may have been altered.
    Dirty,
    /// The tree holds these files, what the suite's setup made, and what the last run left.
    SetUp(Arc<Files>),
}

impl WorkFolder {
    pub(crate) fn create(folder: PathBuf, objects: &Arc<Objects>) -> Result<Self> {
        let tree = Tree::create(Arc::clone(objects), folder.join("tree"))?;
        Ok(Self { folder, objects: Arc::clone(objects), tree, state: TreeState::Unused })
    }

    /// The work folder that an earlier call left at `folder`, or else an empty one.
    pub(crate) async fn open(folder: PathBuf, objects: &Arc<Objects>) -> Result<Self> {
        let tree = Tree::open(Arc::clone(objects), folder.join("tree")).await?;
        Ok(Self { folder, objects: Arc::clone(objects), tree, state: TreeState::Unused })
    }

    /// Discards what the last suite left, so that it cannot affect the next suite's base.
    pub(crate) fn begin_suite(&mut self) -> Result<()> {
        self.state = TreeState::Unused;
        self.empty(CACHE)?;
        self.empty(OVERLAYS)
    }

    pub(crate) async fn run(&mut self, context: &SuiteContext<'_>, run: Run<'_>) -> Result<Report> {
        let runner = &context.suite.runner;
        let request = Request {
            selection: run.selection,
            project: run.project,
            folders: &self.folders(context),
            is_serial: false,
        };
        let plan = runner.plan(&request);
        let report = self.run_plan(context, run, &plan).await?;
        if report.ending() == Ending::CutShort {
            // With one test at a time, the runner can tell which of them ended the process.
            let serial_plan = runner.plan(&Request { is_serial: true, ..request });
            if serial_plan != plan {
                return self.run_plan(context, run, &serial_plan).await;
            }
        }
        Ok(report)
    }

    /// What the suite's runner prints as its version. It runs outside the tree.
    pub(crate) async fn runner_version(&self, context: &SuiteContext<'_>) -> Result<String> {
        let plan = Plan::default();
        self.reset_run_folders(context, &plan)?;
        let command = &context.suite.needs.version;
        let home = self.visible_folder(context, HOME);
        self.execute(context, "a look at the runner", command, &home, &plan).await?;
        Ok(reports::tail(&self.log()))
    }

    /// The first file of Git LFS whose content the tree lacks.
    pub(crate) fn missing_large_file(&self) -> Option<&str> {
        self.tree.missing_large_files().first().map(String::as_str)
    }

    async fn run_plan(
        &mut self,
        context: &SuiteContext<'_>,
        run: Run<'_>,
        plan: &Plan,
    ) -> Result<Report> {
        let suite = context.suite;
        let start = self.visible_tree(context).join(&suite.folder);
        let is_repeat = self.is_set_up_with(run.files);
        // What a setup made cannot be told from what the tests left, so a repeat keeps both.
        if !is_repeat || suite.setup.is_empty() {
            self.switch_tree(context, run.files).await?;
        }
        if !self.tree.folder().join(&suite.folder).is_dir() {
            return Ok(Report::unloaded("the project's folder does not exist"));
        }

        self.reset_run_folders(context, plan)?;
        if !is_repeat {
            for command in &suite.setup {
                if self.execute(context, run.name, command, &start, plan).await? != Some(0) {
                    let message = format!("`{}` failed:\n{}", command.join(" "), self.last_lines());
                    return Ok(Report::unloaded(&message));
                }
            }
            self.reset_run_folders(context, plan)?;
        }
        self.state = TreeState::SetUp(Arc::clone(run.files));
        if run.has_canary {
            self.add_canaries(context, run.selection).map_err(Problem::io(self.tree.folder()))?;
            self.state = TreeState::Dirty;
        }
        if let Reports::Tree(pattern) = &plan.reports {
            for stale in reports::find(self.tree.folder(), &suite.folder, pattern) {
                fs::remove_file(&stale).map_err(Problem::io(stale))?;
            }
        }

        let mut exit_code = Some(0);
        for command in &plan.commands {
            let code = self.execute(context, run.name, command, &start, plan).await?;
            if code != Some(0) {
                exit_code = code;
            }
        }
        self.read_report(context, run.name, plan, exit_code)
    }

    fn is_set_up_with(&self, files: &Arc<Files>) -> bool {
        matches!(&self.state, TreeState::SetUp(present) if Arc::ptr_eq(present, files))
    }

    /// Makes the tree hold `files`. Of what earlier runs left, only the private views stay, and
    /// the build's outputs if the files are the same.
    async fn switch_tree(&mut self, context: &SuiteContext<'_>, files: &Arc<Files>) -> Result<()> {
        let mut kept = Vec::new();
        if self.is_set_up_with(files) {
            kept.extend(context.suite.needs.build_outputs.iter().map(ToString::to_string));
        }
        if !matches!(self.state, TreeState::Unused) {
            for view in &context.environment.private_views {
                if let PrivateView::Tree { from, to } = view
                    && from.is_dir()
                {
                    kept.push(views::exact_pattern(to));
                }
            }
        }
        self.state = TreeState::Dirty;
        if self.tree.switch(files, &kept).await.is_err() {
            // Tests may have left what git cannot remove, such as a read-only folder.
            let folder = self.tree.folder().to_owned();
            remove_tree(&folder).map_err(Problem::io(&folder))?;
            self.tree = Tree::create(Arc::clone(&self.objects), folder)?;
            self.tree.switch(files, &[]).await?;
        }
        Ok(())
    }

    /// Empties the folders and the log of one run, and puts in the files that it starts with.
    fn reset_run_folders(&self, context: &SuiteContext<'_>, plan: &Plan) -> Result<()> {
        self.empty(EXCHANGE)?;
        self.empty(HOME)?;
        remove_tree(&self.log()).map_err(Problem::io(self.log()))?;
        for (name, content) in plan.files.iter().chain(&context.extra_files) {
            let path = self.folder.join(EXCHANGE).join(name);
            fs::write(&path, content).map_err(Problem::io(path))?;
        }
        self.link_into_home(context)
    }

    /// Tools look for their files in the home folder, so the run's home gets a link to each
    /// readable part of the user's.
    fn link_into_home(&self, context: &SuiteContext<'_>) -> Result<()> {
        for readable in context.sandbox.access().readable() {
            let Ok(in_home) = readable.strip_prefix(&context.environment.home) else { continue };
            let link = self.folder.join(HOME).join(in_home);
            if in_home.as_os_str().is_empty() || link.ancestors().any(Path::is_symlink) {
                continue;
            }
            let Some(folder) = link.parent() else { continue };
            fs::create_dir_all(folder).map_err(Problem::io(&link))?;
            symlink(readable, &link).map_err(Problem::io(&link))?;
        }
        Ok(())
    }

    fn add_canaries(&self, context: &SuiteContext<'_>, selection: &Selection) -> io::Result<()> {
        let Some(canary) = context.suite.runner.canary() else { return Ok(()) };
        for unit in selection.units().unwrap_or_default() {
            let file = self.tree.folder().join(unit);
            // The code under test names its units, so one may lead out of the tree.
            let Ok(real) = file.canonicalize() else { continue };
            if !real.starts_with(self.tree.folder()) || !real.is_file() {
                continue;
            }
            let tests = canary.tests_for(&String::from_utf8_lossy(&fs::read(&file)?));
            File::options().append(true).open(file)?.write_all(tests.as_bytes())?;
        }
        Ok(())
    }

    fn read_report(
        &self,
        context: &SuiteContext<'_>,
        run_name: &str,
        plan: &Plan,
        exit_code: Option<i32>,
    ) -> Result<Report> {
        let suite = context.suite;
        let files = match &plan.reports {
            Reports::Output => vec![self.log()],
            Reports::Exchange(name) => vec![self.folder.join(EXCHANGE).join(name)],
            Reports::Tree(pattern) => reports::find(self.tree.folder(), &suite.folder, pattern),
        };
        let output = reports::tail(&self.log());
        let last_lines = reports::last_lines(&output);
        let mut report = match reports::read(&*suite.runner, &files, &self.folders(context)) {
            Ok(report) => report,
            Err(cause) => {
                let problem = Problem::Report { run: run_name.to_owned(), cause };
                return Err(problem.with_output(&last_lines));
            }
        };
        suite.runner.finish(&Exit { code: exit_code, output: &output }, &mut report);
        report.exit_code = exit_code;
        report.output = last_lines;
        Ok(report)
    }

    /// The paths at which a run sees its folders.
    pub(crate) fn folders(&self, context: &SuiteContext<'_>) -> Folders {
        let visible = |name| self.visible_folder(context, name).display().to_string();
        Folders {
            tree: self.visible_tree(context).display().to_string(),
            project: context.suite.folder.clone(),
            exchange: visible(EXCHANGE),
            cache: visible(CACHE),
            home: Some(visible(HOME)),
        }
    }

    fn empty(&self, name: &str) -> Result<()> {
        let folder = self.folder.join(name);
        remove_tree(&folder).map_err(Problem::io(&folder))?;
        fs::create_dir_all(&folder).map_err(Problem::io(&folder))?;
        Ok(())
    }

    fn log(&self) -> PathBuf {
        self.folder.join("output.log")
    }

    fn last_lines(&self) -> String {
        reports::last_lines(&reports::tail(&self.log()))
    }
}
