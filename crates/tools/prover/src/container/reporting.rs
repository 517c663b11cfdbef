//! How a test command in a container is made to report on each test.

use qarail_exec::Captured;
use qarail_proof::UnjudgedTests;
use qarail_runners::{
    Configured, Exit, Folders, NoMachine, Plan, Project, Report, ReportFiles, Reports, Request,
    Runner, Selection, Suite, read_junit,
};

const PYTEST_REPORT: &str = "junit.xml";

/// The variables of a plan that say where a runner keeps its files. In a container the image decides.
const FOLDER_VARIABLES: [&str; 7] = [
    "CARGO_BUILD_BUILD_DIR",
    "CARGO_NET_OFFLINE",
    "CARGO_TARGET_DIR",
    "GOCACHE",
    "GOPROXY",
    "PYTHONPATH",
    "RUSTC_WRAPPER",
];

/// A test command that is made to report, and how its reports are read.
pub(super) struct Reporting {
    pub(super) plan: Plan,
    pub(super) folders: Folders,
    /// With none, the reports are JUnit XML.
    runner: Option<Box<dyn Runner>>,
}

impl Reporting {
    /// Returns `None` for a command that starts no known runner and has no `junit`.
    pub(super) fn new(
        mut words: Vec<String>,
        junit: Option<&str>,
        folders: &Folders,
    ) -> Option<Self> {
        let folders = Folders { cache: "/tmp".to_owned(), ..folders.clone() };
        let pytest_position =
            words.iter().position(|word| word.rsplit('/').next() == Some("pytest"));
        let reports = match (junit, pytest_position) {
            (Some(pattern), _) => Reports::Tree(ReportFiles::new(pattern).ok()?),
            // Stored checks know pytest's tests by the names in its own report.
            (None, Some(position)) => {
                words.insert(
                    position + 1,
                    format!("--junitxml={}/{PYTEST_REPORT}", folders.exchange),
                );
                Reports::Exchange(PYTEST_REPORT)
            }
            (None, None) => return Self::for_known_runner(&words, folders),
        };
        Some(Self {
            plan: Plan { commands: vec![words], reports, ..Plan::default() },
            folders,
            runner: None,
        })
    }

    fn for_known_runner(words: &[String], folders: Folders) -> Option<Self> {
        let project = Project::default();
        let configured = Configured { command: words, folder: "", junit: None };
        let suite = Suite::configured(configured, &project, &NoMachine).ok()?.pop()?;
        let request = Request {
            selection: &Selection::All,
            project: &project,
            folders: &folders,
            is_serial: false,
        };
        let mut plan = suite.runner.plan(&request);
        plan.variables.retain(|name, _| !FOLDER_VARIABLES.contains(&name.as_str()));
        plan.variables.extend(suite.variables);

        // A wrapper such as `uv run` is what finds the runner in a container, so it stays.
        let wrapper = words.strip_suffix(&suite.command[..]).unwrap_or_default();
        let mut command = [wrapper, &plan.commands.concat()].concat();
        // The image may need to download its dependencies, so only the user's `--offline` stays.
        command.retain(|word| word != "--offline" || words.contains(word));
        if plan.reports == Reports::Output {
            // Docker delivers the two streams apart, and such a report needs their lines in order.
            let merge_streams = ["sh", "-c", r#"exec "$@" 2>&1"#, "sh"].map(str::to_owned);
            command = [merge_streams.to_vec(), command].concat();
        }
        plan.commands = vec![command];
        Some(Self { plan, folders, runner: Some(suite.runner) })
    }

    /// Reads the reports in `sources` as one.
    pub(super) fn read(
        &self,
        sources: &[Captured],
        exit: &Exit<'_>,
    ) -> Result<Report, UnjudgedTests> {
        let unreadable = |cause: &dyn ToString| UnjudgedTests::Report { cause: cause.to_string() };
        let mut report = Report::default();
        for source in sources {
            let mut bytes = &source.bytes[..];
            let read = match &self.runner {
                Some(runner) => runner.read(&mut bytes, &self.folders, &mut report),
                None => read_junit(&mut bytes, &mut report),
            };
            read.map_err(|cause| unreadable(&cause))?;
        }
        match &self.runner {
            Some(runner) => runner.finish(exit, &mut report),
            None if sources.is_empty() && exit.code == Some(0) => {
                return Err(unreadable(&"the runner wrote none"));
            }
            None => {}
        }
        report.exit_code = exit.code;
        Ok(report)
    }
}
