//! Scratch projects that leave nothing on the engine, and ways to look at them without qarail.

use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::ops::Deref;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use qarail_testkit::{Client, Scratch};
use serde_json::{Value, json};

use crate::images::Images;
use crate::shop;
use crate::workspace::Programs;

pub(crate) struct Rig<'a> {
    pub(crate) programs: &'a Programs,
    pub(crate) images: Images,
}

impl<'a> Rig<'a> {
    pub(crate) fn new(programs: &'a Programs) -> Result<Self> {
        Ok(Self { programs, images: Images::get()? })
    }

    /// The shop, with names and ports that are still fixed, but are not those of a real one.
    pub(crate) fn shop(&self) -> Result<Project<'a>> {
        let project = self.adopt(self.images.shop()?);
        let unique = format!("shop-{}", free_port()?);
        for (old, new) in [
            ("8000:8000", format!("{}:8000", free_port()?)),
            ("5432:5432", format!("{}:5432", free_port()?)),
            ("name: shop-db", format!("name: {unique}-db")),
            ("name: shop-data", format!("name: {unique}-data")),
            ("services:", format!("name: {unique}\nservices:")),
        ] {
            shop::replace(&project, "compose.yaml", old, &new)?;
        }
        Ok(project)
    }

    /// A project of this compose file, and these settings under `target.environment`.
    pub(crate) fn project(&self, compose: Value, environment: Value) -> Result<Project<'a>> {
        let config = json!({"target": {"environment": environment}});
        let project = self.adopt(Scratch::with_config(&config.to_string())?);
        project.write("compose.yaml", compose.to_string())?;
        Ok(project)
    }

    /// A service that runs a shell script.
    pub(crate) fn script(&self, script: &str) -> Value {
        json!({"image": self.images.python, "init": true, "command": ["sh", "-c", script]})
    }

    fn adopt(&self, scratch: Scratch) -> Project<'a> {
        Project { scratch, programs: self.programs }
    }
}

/// `base` with the keys of `more`.
pub(crate) fn with(mut base: Value, more: Value) -> Value {
    for (key, value) in more.as_object().into_iter().flatten() {
        base[key] = value.clone();
    }
    base
}

/// A scratch project whose stacks, the developer's own included, are removed on drop.
pub(crate) struct Project<'a> {
    scratch: Scratch,
    pub(crate) programs: &'a Programs,
}

impl Deref for Project<'_> {
    type Target = Scratch;

    fn deref(&self) -> &Scratch {
        &self.scratch
    }
}

impl Project<'_> {
    /// An env server for `run`, whose agent may control the environment.
    pub(crate) async fn agent(&self, run: &str) -> Result<Client> {
        self.server(self.programs.server("env")).agent("API").args(["--run", run]).start().await
    }

    pub(crate) fn qarail(&self, arguments: &[&str]) -> Result<String> {
        stdout(self.command(self.programs.qarail()).args(arguments))
    }

    pub(crate) fn docker(&self, arguments: &[&str]) -> Result<String> {
        stdout(self.command("docker").args(arguments))
    }

    /// Compose, as a developer would call it.
    pub(crate) fn compose(&self) -> Command {
        if self.docker(&["compose", "version"]).is_err() {
            return self.command("docker-compose");
        }
        let mut docker = self.command("docker");
        docker.arg("compose");
        docker
    }

    /// Runs `command` in `service` of the stack that `spin_up` described as `up`.
    pub(crate) fn exec(&self, up: &Value, service: &str, command: &[&str]) -> Result<String> {
        let container = format!("{}-{service}-1", text(&up["project"])?);
        self.docker(&[&["exec", &container], command].concat())
    }

    /// Everything on the engine whose name holds the project of `up`.
    pub(crate) fn remains(&self, up: &Value) -> Result<Vec<String>> {
        let project = text(&up["project"])?;
        let mut listed = self.docker(&["ps", "--all", "--format={{.Names}}"])?;
        for kind in ["network", "volume", "image"] {
            listed += &format!("\n{}", self.docker(&[kind, "ls"])?);
        }
        Ok(listed.lines().filter(|line| line.contains(project)).map(str::to_owned).collect())
    }
}

impl Drop for Project<'_> {
    fn drop(&mut self) {
        let _ = self.qarail(&["env", "prune", "--all"]);
        if self.read("compose.yaml").is_ok_and(|file| file.starts_with("name: shop-")) {
            let _ =
                self.compose().args(["down", "--volumes", "--rmi=local", "--timeout=1"]).output();
        }
    }
}

pub(crate) fn stdout(command: &mut Command) -> Result<String> {
    let output = command.output()?;
    ensure!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8_lossy(&output.stdout).trim_end().to_owned())
}

pub(crate) fn text(value: &Value) -> Result<&str> {
    value.as_str().with_context(|| format!("`{value}` is no string"))
}

pub(crate) fn free_port() -> Result<u16> {
    Ok(TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port())
}

/// Fails unless the two are equal, and says where.
#[track_caller]
pub(crate) fn same(actual: impl serde::Serialize, expected: impl serde::Serialize) -> Result<()> {
    let (actual, expected) = (json!(actual), json!(expected));
    ensure!(actual == expected, "{}: got {actual}, not {expected}", std::panic::Location::caller());
    Ok(())
}

/// Fails unless `value`, as JSON, holds each of `parts`.
#[track_caller]
pub(crate) fn mentions(value: &Value, parts: &[&str]) -> Result<()> {
    let absent = parts.iter().find(|part| !value.to_string().contains(**part));
    ensure!(absent.is_none(), "{}: no {absent:?} in {value}", std::panic::Location::caller());
    Ok(())
}

pub(crate) async fn eventually(
    what: &str,
    mut holds: impl AsyncFnMut() -> Result<bool>,
) -> Result<()> {
    let give_up = Instant::now() + Duration::from_secs(120);
    while !holds().await? {
        ensure!(Instant::now() < give_up, "gave up waiting until {what}");
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
    Ok(())
}

/// A client of an application under test. Each request has to succeed at the first try.
pub(crate) struct App {
    address: String,
    token: String,
}

impl App {
    pub(crate) fn at(url: &Value) -> Result<Self> {
        Ok(Self {
            address: text(url)?.trim_start_matches("http://").to_owned(),
            token: String::new(),
        })
    }

    /// The shop at `url`, as its admin.
    pub(crate) fn shop(url: &Value) -> Result<Self> {
        let app = Self::at(url)?;
        let credentials = json!({"email": "admin@alder.test", "password": shop::PASSWORDS[0].1});
        let token = text(&app.post("/v1/login", &credentials)?["access_token"])?.to_owned();
        Ok(Self { token, ..app })
    }

    pub(crate) fn get(&self, path: &str) -> Result<Value> {
        self.send("GET", path, "")
    }

    pub(crate) fn post(&self, path: &str, body: &Value) -> Result<Value> {
        self.send("POST", path, &body.to_string())
    }

    fn send(&self, method: &str, path: &str, body: &str) -> Result<Value> {
        let request = format!(
            "{method} {path} HTTP/1.0\r\nAuthorization: Bearer {}\r\n\
             Content-Type: application/json\r\nContent-Length: {}\r\n\r\n{body}",
            self.token,
            body.len(),
        );
        let mut stream = TcpStream::connect(&self.address)?;
        stream.set_read_timeout(Some(Duration::from_secs(30)))?;
        stream.write_all(request.as_bytes())?;
        let mut response = String::new();
        stream.read_to_string(&mut response)?;
        let is_success = response.split(' ').nth(1).is_some_and(|status| status.starts_with('2'));
        ensure!(is_success, "{method} {path} was answered with {response:?}");
        Ok(serde_json::from_str(response.split_once("\r\n\r\n").context("no body")?.1)?)
    }
}
