//! A workbench: one tree, and the folders around it, in which runs take turns.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use qarail_repo::scratch::{Files, Objects, Tree};
use qarail_runners::{
    Ending, Exit, Folders, Loan, Plan, Project, Report, Reports, Request, Selection,
};
use qarail_sandbox::{Job, Mount, remove_tree};

use crate::error::Problem;
use crate::lab::Rig;
use crate::{Result, loans, reports};

/// The folders that are emptied before each run.
const EXCHANGE: &str = "exchange";
const HOME: &str = "home";
const TEMP: &str = "tmp";
/// The folders that last as long as one suite's experiment.
const CACHE: &str = "cache";
const OVERLAYS: &str = "overlays";

/// One run.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Run<'a> {
    /// What to call it in an error.
    pub(crate) name: &'a str,
    pub(crate) files: &'a Arc<Files>,
    /// The version whose tests those files hold.
    pub(crate) project: &'a Project,
    pub(crate) selection: &'a Selection,
    pub(crate) has_canary: bool,
}

#[derive(Debug)]
pub(crate) struct Bench {
    folder: PathBuf,
    objects: Arc<Objects>,
    tree: Tree,
    state: State,
}

/// What a bench's tree holds.
#[derive(Debug)]
enum State {
    /// Nothing of the present suite.
    Unused,
    /// The suite's loans, and files that are no version exactly.
    Used,
    /// This version, set up, and what its last run left.
    Ready(Arc<Files>),
}

impl Bench {
    pub(crate) fn create(folder: PathBuf, objects: &Arc<Objects>) -> Result<Self> {
        let tree = Tree::create(Arc::clone(objects), folder.join("tree"))?;
        Ok(Self { folder, objects: Arc::clone(objects), tree, state: State::Unused })
    }

    /// Forgets all that the last suite left, since the next one's base must meet none of it.
    pub(crate) fn begin_suite(&mut self) -> Result<()> {
        self.state = State::Unused;
        self.empty(&[CACHE, OVERLAYS])
    }

    pub(crate) fn missing_large_file(&self) -> Option<&String> {
        self.tree.missing_large_files().first()
    }

    /// The folders of a run as it sees them. Where they can be moved, the tree stands in for the
    /// checkout, so that whatever is installed from there runs the tree's code.
    pub(crate) fn folders(&self, rig: &Rig<'_>) -> Folders {
        let (tree, around) = if rig.sandbox.can_move() {
            (rig.surroundings.checkout.as_path(), Path::new("/qarail"))
        } else {
            (self.tree.folder(), self.folder.as_path())
        };
        let text = |path: &Path| path.display().to_string();
        Folders {
            tree: text(tree),
            project: rig.suite.folder.clone(),
            exchange: text(&around.join(EXCHANGE)),
            cache: text(&around.join(CACHE)),
            home: text(&around.join(HOME)),
        }
    }

    pub(crate) async fn run(&mut self, rig: &Rig<'_>, run: Run<'_>) -> Result<Report> {
        let folders = self.folders(rig);
        let Run { selection, project, .. } = run;
        let request = Request { selection, project, folders: &folders, is_serial: false };
        let plan = rig.suite.runner.plan(&request);
        let report = self.follow(rig, run, &plan).await?;
        if report.ending() == Ending::CutShort {
            let serial = rig.suite.runner.plan(&Request { is_serial: true, ..request });
            if serial != plan {
                return self.follow(rig, run, &serial).await;
            }
        }
        Ok(report)
    }

    /// What `command` prints when it runs outside any tree.
    pub(crate) async fn ask(&mut self, rig: &Rig<'_>, command: &[String]) -> Result<String> {
        self.refresh_folders(rig, &Plan::default())?;
        let home = PathBuf::from(self.folders(rig).home);
        self.execute(rig, "a look at the runner", command, &home, &Plan::default()).await?;
        Ok(reports::tail(&self.log()))
    }

    async fn follow(&mut self, rig: &Rig<'_>, run: Run<'_>, plan: &Plan) -> Result<Report> {
        let folders = self.folders(rig);
        let start = Path::new(&folders.tree).join(&folders.project);
        let is_repeat = matches!(&self.state, State::Ready(files) if Arc::ptr_eq(files, run.files));
        // What a setup made cannot be told from what the tests left, so a repeat keeps both.
        if !is_repeat || rig.suite.setup.is_empty() {
            self.switch(rig, run.files, is_repeat).await?;
        }
        if !self.tree.folder().join(&folders.project).is_dir() {
            return Ok(Report::unloaded("the project's folder does not exist"));
        }
        self.refresh_folders(rig, plan)?;
        if !is_repeat {
            for command in &rig.suite.setup {
                if self.execute(rig, run.name, command, &start, plan).await? != Some(0) {
                    let output = reports::last_lines(&reports::tail(&self.log()));
                    return Ok(Report::unloaded(&format!(
                        "`{}` failed:\n{output}",
                        command.join(" ")
                    )));
                }
            }
            self.refresh_folders(rig, plan)?;
        }
        self.state = State::Ready(Arc::clone(run.files));
        if run.has_canary {
            self.add_canaries(rig, run.selection).map_err(Problem::io(self.tree.folder()))?;
            self.state = State::Used;
        }
        if let Reports::Tree(pattern) = &plan.reports {
            for stale in reports::find(self.tree.folder(), &folders.project, pattern) {
                fs::remove_file(&stale).map_err(Problem::io(stale))?;
            }
        }

        let mut code = Some(0);
        for command in &plan.commands {
            let ended = self.execute(rig, run.name, command, &start, plan).await?;
            if ended != Some(0) {
                code = ended;
            }
        }
        self.read_report(rig, run.name, plan, code)
    }

    fn read_report(
        &self,
        rig: &Rig<'_>,
        name: &str,
        plan: &Plan,
        code: Option<i32>,
    ) -> Result<Report> {
        let files = match &plan.reports {
            Reports::Output => vec![self.log()],
            Reports::Exchange(name) => vec![self.folder.join(EXCHANGE).join(name)],
            Reports::Tree(pattern) => reports::find(self.tree.folder(), &rig.suite.folder, pattern),
        };
        let output = reports::tail(&self.log());
        let runner = &*rig.suite.runner;
        let mut report = reports::read(runner, &files, &self.folders(rig)).map_err(|cause| {
            Problem::Report { run: name.to_owned(), cause }.after(&reports::last_lines(&output))
        })?;
        runner.finish(&Exit { code, output: &output }, &mut report);
        report.exit_code = code;
        report.output = reports::last_lines(&output);
        Ok(report)
    }

    /// Makes the tree hold `files` and the loans, and nothing that another run left.
    async fn switch(&mut self, rig: &Rig<'_>, files: &Arc<Files>, is_repeat: bool) -> Result<()> {
        let mut kept = Vec::new();
        if is_repeat {
            kept.extend(rig.suite.needs.build_outputs.iter().map(|&pattern| pattern.to_owned()));
        }
        for loan in &rig.surroundings.loans {
            if let Loan::Tree { from, to } = loan
                && from.is_dir()
                && !matches!(self.state, State::Unused)
            {
                kept.push(loans::exact_pattern(to));
            }
        }
        self.state = State::Used;
        if self.tree.switch(files, &kept).await.is_err() {
            // Tests may have left what git cannot remove, such as a read-only folder.
            let folder = self.tree.folder().to_owned();
            remove_tree(&folder).map_err(Problem::io(&folder))?;
            self.tree = Tree::create(Arc::clone(&self.objects), folder)?;
            self.tree.switch(files, &[]).await?;
        }
        Ok(())
    }

    fn add_canaries(&self, rig: &Rig<'_>, selection: &Selection) -> io::Result<()> {
        for unit in selection.units().unwrap_or_default() {
            let file = self.tree.folder().join(unit);
            if !file
                .canonicalize()
                .is_ok_and(|real| real.starts_with(self.tree.folder()) && real.is_file())
            {
                continue;
            }
            if let Some(canary) =
                rig.suite.runner.canary(&String::from_utf8_lossy(&fs::read(&file)?))
            {
                File::options().append(true).open(file)?.write_all(canary.as_bytes())?;
            }
        }
        Ok(())
    }

    /// Empties the folders of one run, and puts in what it starts with.
    fn refresh_folders(&self, rig: &Rig<'_>, plan: &Plan) -> Result<()> {
        self.empty(&[EXCHANGE, HOME])?;
        remove_tree(&self.log()).map_err(Problem::io(self.log()))?;
        for (name, content) in &plan.files {
            let path = self.folder.join(EXCHANGE).join(name);
            fs::write(&path, content).map_err(Problem::io(path))?;
        }
        // Tools look for their own files in the home folder.
        let home = self.folder.join(HOME);
        for readable in rig.sandbox.access().readable() {
            let Ok(rest) = readable.strip_prefix(&rig.surroundings.home) else { continue };
            let link = home.join(rest);
            if let Some(folder) = link.parent()
                && !link.ancestors().any(|above| above.is_symlink())
                && !rest.as_os_str().is_empty()
            {
                let linked = fs::create_dir_all(folder).and_then(|()| symlink(readable, &link));
                linked.map_err(Problem::io(link))?;
            }
        }
        Ok(())
    }

    fn empty(&self, names: &[&str]) -> Result<()> {
        for name in names {
            let folder = self.folder.join(name);
            let emptied = remove_tree(&folder).and_then(|()| fs::create_dir_all(&folder));
            emptied.map_err(Problem::io(folder))?;
        }
        Ok(())
    }

    async fn execute(
        &self,
        rig: &Rig<'_>,
        name: &str,
        command: &[String],
        folder: &Path,
        plan: &Plan,
    ) -> Result<Option<i32>> {
        self.empty(&[TEMP])?;
        let mut command = command.to_vec();
        // A program such as `.venv/bin/python` is not in the tree.
        if let Some(program) = command.first_mut().filter(|program| program.contains('/'))
            && let Some(installed) = rig.surroundings.installed(program, rig.suite, rig.machine)
        {
            *program = installed.display().to_string();
        }
        let job = Job {
            command: &command,
            folder,
            variables: &self.variables(rig, plan),
            mounts: &self.mounts(rig).map_err(Problem::io(&self.folder))?,
            limits: rig.limits,
            log: &self.log(),
        };
        rig.sandbox.run(&job).await.map_err(|cause| {
            let output = reports::last_lines(&reports::tail(&self.log()));
            Problem::Run { run: name.to_owned(), cause }.after(&output)
        })
    }

    fn temp_folder(&self, rig: &Rig<'_>) -> PathBuf {
        if rig.sandbox.can_move() { "/tmp".into() } else { self.folder.join(TEMP) }
    }

    fn variables(&self, rig: &Rig<'_>, plan: &Plan) -> BTreeMap<String, String> {
        let folders = self.folders(rig);
        let temp = self.temp_folder(rig).display().to_string();
        let path = rig.surroundings.path.iter().map(|folder| Path::new(&folders.tree).join(folder));
        let path: Vec<String> = path.map(|folder| folder.display().to_string()).collect();

        let mut variables = rig.surroundings.variables.clone();
        for (name, value) in &plan.variables {
            // The project's own entries of a search path stay, behind the runner's.
            let value = match variables.get(name) {
                Some(own) if name == "PYTHONPATH" => format!("{value}:{own}"),
                _ => value.clone(),
            };
            variables.insert(name.clone(), value);
        }
        if !rig.sandbox.can_move() {
            // Java ignores `TMPDIR`, and would be refused `/tmp`.
            let option = format!("-Djava.io.tmpdir={temp}");
            variables.entry("JAVA_TOOL_OPTIONS".to_owned()).or_insert(option);
        }
        variables.insert("PATH".to_owned(), path.join(":"));
        variables.insert("HOME".to_owned(), folders.home);
        variables.insert("TMPDIR".to_owned(), temp);
        variables
    }

    /// The job's folders. A loan that cannot be mounted is copied into place, once.
    fn mounts(&self, rig: &Rig<'_>) -> io::Result<Vec<Mount>> {
        let folders = self.folders(rig);
        let cache = self.folder.join(CACHE);
        let mut mounts = vec![
            Mount::Folder { real: self.folder.join(TEMP), at: self.temp_folder(rig) },
            Mount::Folder { real: self.tree.folder().to_owned(), at: folders.tree.clone().into() },
            Mount::Folder { real: self.folder.join(EXCHANGE), at: folders.exchange.into() },
            Mount::Folder { real: self.folder.join(HOME), at: folders.home.into() },
            Mount::Folder { real: cache.clone(), at: folders.cache.clone().into() },
        ];
        for (index, loan) in rig.surroundings.loans.iter().enumerate() {
            let original = loan.original();
            // Where the job sees it, and where a copy has to go if it cannot be mounted.
            let (at, copy) = match loan {
                Loan::Tree { to, .. } => (
                    Path::new(&folders.tree).join(to),
                    Some(loans::clear_way(self.tree.folder(), to)?),
                ),
                Loan::Cache { to, is_required, .. } => {
                    let place = loans::clear_way(&cache, to)?;
                    (Path::new(&folders.cache).join(to), is_required.then_some(place))
                }
                Loan::InPlace(_) => (original.to_owned(), None),
            };
            let real = original.canonicalize()?;
            if let Some(link) = &copy
                && original.is_symlink()
                && rig.sandbox.access().can_read(&real)
            {
                // It leads to something installed, whose own links work only from there.
                symlink(real, link)?;
            } else if rig.has_overlays && original.is_dir() {
                let changes = self.folder.join(OVERLAYS).join(index.to_string());
                mounts.push(Mount::Overlay { original: original.to_owned(), changes, at });
            } else if let Some(copy) = copy.filter(|copy| !copy.exists()) {
                loans::copy(original, &copy, &rig.surroundings.checkout, Path::new(&folders.tree))?;
            }
        }
        if rig.sandbox.can_move() {
            // An environment inside the checkout is mounted inside the tree.
            for readable in rig.sandbox.access().readable() {
                if let Some(path) = readable.strip_prefix(&folders.tree).ok().and_then(Path::to_str)
                {
                    loans::clear_way(self.tree.folder(), path)?;
                }
            }
        }
        Ok(mounts)
    }

    fn log(&self) -> PathBuf {
        self.folder.join("output.log")
    }
}
