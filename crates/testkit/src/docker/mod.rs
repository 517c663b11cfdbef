//! Scratch projects on a real Docker engine.

mod app;
mod images;

use anyhow::Result;
use serde_json::{Value, json};

pub use self::app::App;
pub use self::images::Images;
use crate::{Programs, Project, Scratch, Server, free_port, shop, workspace};

/// Makes projects from images that the engine has.
#[derive(Debug)]
pub struct Docker {
    programs: Programs,
    images: &'static Images,
    /// Between two health checks of the shop's services.
    health_interval_s: u32,
}

impl Docker {
    /// Fails if no engine is running. The first call on a machine takes minutes, to get the images.
    pub fn new(programs: &Programs) -> Result<Self> {
        Ok(Self { programs: programs.clone(), images: Images::get()?, health_interval_s: 1 })
    }

    /// Checks the shop's health less often. Each check starts a process in a container, and with
    /// many stacks side by side, that takes much of a small machine.
    #[must_use]
    pub fn with_rare_health_checks(mut self) -> Self {
        self.health_interval_s = 4;
        self
    }

    /// The images that a project's services can use.
    pub fn images(&self) -> &Images {
        self.images
    }

    /// A project with this compose file, and these settings under `target.environment`.
    pub fn project(&self, compose: Value, environment: Value) -> Result<Project> {
        let config = json!({"target": {"environment": environment}});
        let scratch = Scratch::with_config(&config.to_string())?;
        scratch.write("compose.yaml", compose.to_string())?;
        Ok(Project::new(scratch, self.programs.clone()))
    }

    /// A service that runs a shell script, with `more` keys of the compose file.
    pub fn service(&self, script: &str, more: Value) -> Value {
        let mut service = more;
        service["image"] = json!(self.images.probe);
        service["init"] = json!(true);
        service["command"] = json!(["sh", "-c", script]);
        service
    }

    /// The shop, in a repository with a bare remote. Its compose file still fixes names and ports,
    /// as a real one would, but an uncommitted edit has changed them to some that are free.
    pub fn shop(&self) -> Result<Project> {
        let scratch = Scratch::copy_of(&shop::source())?;
        scratch.replace("Dockerfile", "python:3.12-slim", &self.images.python)?;
        scratch.replace("compose.yaml", "postgres:17", &self.images.postgres)?;
        let interval = format!("interval: {}s", self.health_interval_s);
        scratch.write(
            "compose.yaml",
            scratch.read("compose.yaml")?.replace("interval: 1s", &interval),
        )?;
        scratch.publish()?;

        let name = format!("shop-{}", free_port()?);
        for (old, new) in [
            ("8000:8000", format!("{}:8000", free_port()?)),
            ("5432:5432", format!("{}:5432", free_port()?)),
            ("name: shop-db", format!("name: {name}-db")),
            ("name: shop-data", format!("name: {name}-data")),
            ("services:", format!("name: {name}\nservices:")),
        ] {
            scratch.replace("compose.yaml", old, &new)?;
        }
        Ok(Project::new(scratch, self.programs.clone()))
    }

    /// The shop, committed, up and seeded. A replay runs its checks `flake_runs` times.
    pub async fn running_shop(&self, flake_runs: u32) -> Result<Project> {
        let project = self.shop()?;
        project.git(&["commit", "--quiet", "--all", "--message", "Move the ports"])?;
        project.git(&["push", "--quiet"])?;
        configure_without_committing(&project, flake_runs)?;
        project.call("API", Server::Env, "spin_up", json!({})).await?;
        project.call("API", Server::Env, "seed", json!({"fixture": "default"})).await?;
        Ok(project)
    }

    /// `testdata/kiosk` under Compose, committed. It starts far sooner: it has no database server and
    /// no build.
    pub fn kiosk(&self) -> Result<Project> {
        let scratch = Scratch::copy_of(&workspace::root().join("testdata/kiosk"))?;
        scratch.replace("compose.yaml", "python-with-pytest", &self.images.probe)?;
        scratch.write("qarail.yaml", scratch.read("qarail.compose.yaml")?)?;
        scratch.publish()?;
        Ok(Project::new(scratch, self.programs.clone()))
    }
}

/// `qarail init` leaves these two files uncommitted too, and a replay has to accept that.
fn configure_without_committing(project: &Project, flake_runs: u32) -> Result<()> {
    let thresholds = format!("thresholds: {{flake_runs: {flake_runs}}}\n");
    project.write("qarail.yaml", project.read("qarail.yaml")? + &thresholds)?;
    project.write(".mcp.json", "{}")
}
