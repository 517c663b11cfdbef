//! The commands that may start a project's application and migrate its data, told from its files.
//!
//! They are guesses, the likeliest first. `init --try` finds out which are right.

use std::collections::BTreeSet;
use std::fmt;
use std::path::Path;

use serde_json::Value;

use super::files::{File, is_among};
use super::layout::MANIFESTS;

/// The usual names of a Python module that makes the application, beside any that a package has at
/// its top.
const PYTHON_ENTRIES: &str = "main app application api server asgi wsgi __init__ __main__";

/// A command, and the folder of the project that it runs in.
#[derive(Clone, PartialEq)]
pub(super) struct Command {
    pub(super) folder: String,
    pub(super) words: Vec<String>,
}

impl Command {
    pub(super) fn new(folder: &str, command: &str) -> Self {
        Self { folder: folder.to_owned(), words: command.split(' ').map(Into::into).collect() }
    }

    /// Whether it compiles the application first.
    pub(super) fn builds(&self) -> bool {
        self.words.first().is_some_and(|program| is_among(program, "cargo go mvn ./gradlew gradle"))
    }
}

impl fmt::Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`", self.words.join(" "))?;
        if self.folder.is_empty() { Ok(()) } else { write!(f, " in `{}`", self.folder) }
    }
}

/// A project's own files, without its tests.
pub(super) struct Project<'a> {
    root: &'a Path,
    files: &'a [File],
    /// The folders that have a manifest.
    packages: BTreeSet<&'a str>,
}

impl<'a> Project<'a> {
    pub(super) fn new(root: &'a Path, files: &'a [File]) -> Self {
        let manifests = files.iter().filter(|file| is_among(&file.name(), MANIFESTS));
        Self { root, files, packages: manifests.map(File::folder).collect() }
    }

    /// The commands that may serve HTTP, at `{port}` or at the port in `PORT`. A `Procfile` is for
    /// production, so its command comes last.
    pub(super) fn starts(&self, frontends: &[String]) -> Vec<Command> {
        let mut starts = self.commands(Self::start_by);
        starts.extend(self.commands(Self::start_in_procfile));
        starts.retain(|start| !frontends.contains(&start.folder));
        starts
    }

    /// A project's own script comes first, as it may also make the first account.
    pub(super) fn migrations(&self) -> Vec<Command> {
        let mut migrations = self.commands(Self::migration_script);
        migrations.extend(self.commands(Self::migration_by));
        migrations
    }

    /// What is wrong with each `package.json` that is not JSON, and so was passed over.
    pub(super) fn unreadable_manifests(&self) -> Vec<String> {
        let mut problems = Vec::new();
        for file in self.files.iter().filter(|file| file.name() == "package.json") {
            if let Err(cause) = serde_json::from_str::<Value>(&file.read(self.root)) {
                problems.push(format!("`{}` cannot be read: {cause}", file.path()));
            }
        }
        problems
    }

    fn commands(&self, command_by: fn(&Self, &File) -> Option<Command>) -> Vec<Command> {
        let mut commands = Vec::new();
        for command in self.files.iter().filter_map(|file| command_by(self, file)) {
            if !commands.contains(&command) {
                commands.push(command);
            }
        }
        commands
    }

    fn start_by(&self, file: &File) -> Option<Command> {
        let mentions = |words: &str| {
            let text = file.read(self.root);
            words.split(' ').any(|word| text.contains(word))
        };
        let command = match file.name().as_str() {
            "manage.py" if mentions("django") => {
                "python3 manage.py runserver --noreload 127.0.0.1:{port}"
            }
            "package.json"
                if self.script(file, "start").as_deref().is_some_and(is_server_script) =>
            {
                "npm start"
            }
            "config.ru" if self.has_beside(file, "bin/rails") => "bin/rails server --port {port}",
            "artisan" => "php artisan serve --port={port}",
            "pom.xml" if mentions("spring-boot-maven-plugin") => {
                "mvn --offline spring-boot:run -Dspring-boot.run.arguments=--server.port={port}"
            }
            "cargo.toml" if self.has_beside(file, "src/main.rs") && mentions("axum actix-web") => {
                "cargo run --offline"
            }
            "main.go" if mentions("\"net/http\" gin-gonic labstack/echo gofiber") => {
                let (package, path) = self.place(file);
                let folder = path.strip_suffix("/main.go").map(|folder| format!("./{folder}"));
                let mut command = Command::new(package, "go run");
                command.words.push(folder.unwrap_or(".".to_owned()));
                return Some(command);
            }
            _ => return self.start_in_python(file),
        };
        Some(Command::new(file.folder(), command))
    }

    fn start_in_python(&self, file: &File) -> Option<Command> {
        let stem = file.stem("py")?;
        let (package, path) = self.place(file);
        if path.contains('/') && !is_among(&stem, PYTHON_ENTRIES) {
            return None;
        }
        let (text, module) = (file.read(self.root), self.module(file)?);
        let flask =
            |app: &str| format!("python3 -m flask --app {app} run --no-reload --port {{port}}");
        let uvicorn = |app: &str| format!("python3 -m uvicorn {app} --port {{port}}");
        let has_factory = text.lines().any(|line| line.starts_with("def create_app("));

        let command = if let Some(name) = assigned(&text, "FastAPI Starlette Litestar Quart") {
            uvicorn(&format!("{module}:{name}"))
        } else if let Some(name) = assigned(&text, "Flask APIFlask") {
            flask(&format!("{module}:{name}"))
        } else if has_factory && text.contains("FastAPI(") {
            uvicorn(&format!("--factory {module}:create_app"))
        } else if has_factory && text.contains("Flask(") {
            flask(&module)
        } else if text.contains("PORT")
            && (text.contains(".serve_forever(") || text.contains("run_app("))
        {
            format!("python3 -m {module}")
        } else if let Some(name) = assigned(&text, "create_app get_application get_app")
            && stem != "wsgi"
            && self.depends_on(package, "fastapi")
        {
            uvicorn(&format!("{module}:{name}"))
        } else {
            return None;
        };
        Some(Command::new(package, &command))
    }

    fn start_in_procfile(&self, file: &File) -> Option<Command> {
        if file.name() != "procfile" {
            return None;
        }
        let text = file.read(self.root);
        let line = text.lines().find_map(|line| line.strip_prefix("web:"))?;
        let line = line.replace("${PORT}", "{port}").replace("$PORT", "{port}");
        // There is no shell to run it in.
        let words = shlex::split(&line).filter(|_| !line.contains(['&', ';', '|', '$']))?;
        Some(Command { folder: file.folder().to_owned(), words }).filter(|it| !it.words.is_empty())
    }

    fn migration_script(&self, file: &File) -> Option<Command> {
        if file.name() == "package.json" {
            let names = ["migrate", "db:migrate", "migration:run"];
            let name = names.into_iter().find(|name| self.script(file, name).is_some())?;
            return Some(Command::new(file.folder(), &format!("npm run {name}")));
        }
        // A script for a deployment has no place here.
        let is_local = file.under("deploy deployment prod production staging infra ops").is_none();
        file.stem("sh").filter(|stem| is_local && is_among(stem, "prestart pre-start migrate"))?;
        let (package, path) = self.place(file);
        let is_bash = file.read(self.root).lines().next().is_some_and(|line| line.contains("bash"));
        let words = [if is_bash { "bash" } else { "sh" }, path].map(str::to_owned).into();
        Some(Command { folder: package.to_owned(), words })
    }

    fn migration_by(&self, file: &File) -> Option<Command> {
        let package = self.place(file).0;
        let (folder, command) = match file.name().as_str() {
            "manage.py" if self.has_beside(file, "__init__.py") => {
                (package, format!("python3 -m {} migrate", self.module(file)?))
            }
            "manage.py" => (file.folder(), "python3 manage.py migrate".into()),
            // Flask-Migrate keeps this file among its migrations, and Alembic beside them.
            "alembic.ini" if self.has_beside(file, "env.py") => {
                (package, "flask db upgrade".into())
            }
            "alembic.ini" => (file.folder(), "alembic upgrade head".into()),
            "migrate.py" | "migrations.py" if file.read(self.root).contains("__main__") => {
                (package, format!("python3 -m {}", self.module(file)?))
            }
            "schema.prisma" => (package, "npx prisma migrate deploy".into()),
            "schema.rb" => (package, "bin/rails db:migrate".into()),
            "artisan" => (file.folder(), "php artisan migrate --force".into()),
            _ => return None,
        };
        Some(Command::new(folder, &command))
    }

    /// The folder of the package that holds `file`, and its path from there.
    fn place<'f>(&self, file: &'f File) -> (&'f str, &'f str) {
        let path = file.path();
        let mut places = path.rmatch_indices('/').map(|(at, _)| (&path[..at], &path[at + 1..]));
        places.find(|(folder, _)| self.packages.contains(folder)).unwrap_or(("", path))
    }

    /// The name by which Python imports `file` from the folder of its package.
    fn module(&self, file: &File) -> Option<String> {
        let (package, path) = self.place(file);
        let is_src_a_package = self.root.join(package).join("src/__init__.py").exists();
        let path = path.strip_prefix("src/").filter(|_| !is_src_a_package).unwrap_or(path);
        let path = path.strip_suffix(".py")?;
        let path = path.trim_end_matches("/__init__").trim_end_matches("/__main__");
        path.split('/').all(is_identifier).then(|| path.replace('/', "."))
    }

    fn script(&self, manifest: &File, name: &str) -> Option<String> {
        let manifest: Value = serde_json::from_str(&manifest.read(self.root)).ok()?;
        manifest["scripts"][name].as_str().map(str::to_owned)
    }

    fn has_beside(&self, file: &File, path: &str) -> bool {
        self.root.join(file.folder()).join(path).exists()
    }

    fn depends_on(&self, package: &str, name: &str) -> bool {
        let is_manifest =
            |file: &&File| file.folder() == package && is_among(&file.name(), MANIFESTS);
        let mut manifests = self.files.iter().filter(is_manifest);
        manifests.any(|file| file.read(self.root).to_lowercase().contains(name))
    }
}

/// The name that a line at the top level of Python `text` gives to a call of one of `makers`.
fn assigned<'t>(text: &'t str, makers: &str) -> Option<&'t str> {
    text.lines().find_map(|line| {
        let (target, value) = line.split_once('=')?;
        let name = target.split(':').next()?.trim_end();
        let maker = value.split_once('(')?.0.trim().rsplit('.').next()?;
        (is_identifier(name) && is_among(maker, makers)).then_some(name)
    })
}

fn is_identifier(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_')
}

/// Whether a `start` script may run a server, and not a front end's or a desktop's tools.
fn is_server_script(script: &str) -> bool {
    const OTHERS: &str =
        "react-scripts vite ng expo electron webpack webpack-dev-server docusaurus";
    !script.split_whitespace().any(|word| is_among(word, OTHERS))
}
