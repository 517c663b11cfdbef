//! A Gitea server of the test's own.

use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use qarail_exec::{HttpClient, Limits};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{command, free_port, items, text};

const PASSWORD: &str = "gitea-s3cret-word";
const PATIENCE: Duration = Duration::from_secs(120);
const POLL_INTERVAL: Duration = Duration::from_millis(50);
const LIMITS: Limits = Limits::new(Duration::from_secs(60), 64 << 20);

/// A real Gitea on a free loopback port, with SQLite. On drop it stops, and its data is removed.
///
/// The person `shop` owns the public repository `shop/api` and the private `shop/vault`, and the
/// user `bot` may write to both.
#[derive(Debug)]
pub struct Gitea {
    /// Its address, without a final slash.
    pub url: String,
    /// A token of `bot`, with just the scopes that the manual asks for.
    pub token: String,
    persons_token: String,
    http: HttpClient,
    process: Option<Child>,
    folder: TempDir,
}

impl Gitea {
    /// Whether the program is there. If not, this says so, and in CI fails the test.
    pub fn is_installed() -> bool {
        command::is_installed("gitea")
    }

    /// Starts one with stock settings.
    pub async fn start() -> Result<Self> {
        Self::start_with("").await
    }

    /// Starts one with more `settings`, as `app.ini` takes them.
    pub async fn start_with(settings: &str) -> Result<Self> {
        let port = free_port()?;
        let mut gitea = Self {
            url: format!("http://127.0.0.1:{port}"),
            token: String::new(),
            persons_token: String::new(),
            http: HttpClient::default(),
            process: None,
            folder: tempfile::Builder::new().prefix("qarail-gitea-").tempdir()?,
        };
        let stock = include_str!("gitea.ini").replace("{port}", &port.to_string());
        fs::write(gitea.folder.path().join("app.ini"), stock + settings)?;
        command::output(gitea.command().arg("migrate"))?;
        gitea.persons_token = gitea.add_user("shop", "all")?;
        gitea.token = gitea.add_user("bot", "write:issue,write:repository")?;
        gitea.serve().await?;

        for (name, is_private) in [("api", false), ("vault", true)] {
            gitea.call("POST", "/user/repos", json!({"name": name, "private": is_private})).await?;
            let path = format!("/repos/shop/{name}/collaborators/bot");
            gitea.call("PUT", &path, json!({"permission": "write"})).await?;
        }
        Ok(gitea)
    }

    /// Adds a user, and returns a token of theirs with these `scopes`.
    pub fn add_user(&self, name: &str, scopes: &str) -> Result<String> {
        let arguments = format!(
            "admin user create --username {name} --email {name}@shop.test --password {PASSWORD} \
             --must-change-password=false --access-token --access-token-scopes {scopes}"
        );
        let output = command::trimmed_output(self.command().args(arguments.split(' ')))?;
        Ok(output.rsplit(' ').next().context("it printed no token")?.to_owned())
    }

    /// The address that git pushes `repository` to as the person.
    pub fn remote(&self, repository: &str) -> String {
        let login = format!("://shop:{}@", self.persons_token);
        format!("{}/{repository}.git", self.url.replacen("://", &login, 1))
    }

    /// Calls the API as the person, which has to succeed.
    pub async fn call(&self, method: &str, path: &str, body: Value) -> Result<Value> {
        let request = ::http::Request::builder()
            .method(method)
            .uri(format!("{}/api/v1{path}", self.url))
            .header("authorization", format!("Bearer {}", self.persons_token))
            .header("content-type", "application/json")
            .body(if body.is_null() { Vec::new() } else { body.to_string().into() })?;
        let response = self.send(request).await?;
        let said = String::from_utf8_lossy(response.body());
        ensure!(response.status().is_success(), "{method} {path}: {} {said}", response.status());
        Ok(serde_json::from_str(&said).unwrap_or_default())
    }

    /// Reads `path` as the person.
    pub async fn get(&self, path: &str) -> Result<Value> {
        self.call("GET", path, Value::Null).await
    }

    /// Waits until the first push to `shop/api` shows, which is a moment after git has ended.
    pub async fn await_first_push(&self) -> Result<()> {
        let deadline = Instant::now() + PATIENCE;
        while self.get("/repos/shop/api").await?["empty"] == true {
            ensure!(Instant::now() < deadline, "the repository is still empty");
            tokio::time::sleep(POLL_INTERVAL).await;
        }
        Ok(())
    }

    /// Every issue of `repository`, newest first.
    pub async fn issues(&self, repository: &str) -> Result<Vec<Value>> {
        let mut issues = Vec::new();
        for page in 1.. {
            let path = format!("/repos/{repository}/issues?state=all&type=issues&page={page}");
            match items(&self.get(&path).await?) {
                [] => break,
                page => issues.extend_from_slice(page),
            }
        }
        Ok(issues)
    }

    /// The names of the items that `path` lists, sorted.
    pub async fn names(&self, path: &str) -> Result<Vec<String>> {
        let mut names = Vec::new();
        for item in items(&self.get(path).await?) {
            names.push(text(&item["name"])?.to_owned());
        }
        names.sort();
        Ok(names)
    }

    pub(crate) async fn send(
        &self,
        request: ::http::Request<Vec<u8>>,
    ) -> Result<::http::Response<Vec<u8>>> {
        Ok(self.http.send(request, LIMITS).await?.map(|body| body.bytes))
    }

    fn command(&self) -> Command {
        let folder = self.folder.path();
        let mut command = Command::new("gitea");
        command.env_clear().env("PATH", env::var_os("PATH").unwrap_or_default());
        command.env("HOME", folder).current_dir(folder).stdin(Stdio::null());
        command.arg("--work-path").arg(folder).arg("--config").arg(folder.join("app.ini"));
        command
    }

    async fn serve(&mut self) -> Result<()> {
        let log = self.folder.path().join("web.log");
        let file = fs::File::create(&log)?;
        self.process =
            Some(self.command().arg("web").stdout(file.try_clone()?).stderr(file).spawn()?);
        let deadline = Instant::now() + PATIENCE;
        while self.get("/user").await.is_err() {
            let has_ended =
                self.process.as_mut().is_some_and(|it| !matches!(it.try_wait(), Ok(None)));
            if has_ended || Instant::now() > deadline {
                bail!("Gitea did not start: {}", fs::read_to_string(&log)?);
            }
            tokio::time::sleep(POLL_INTERVAL).await;
        }
        Ok(())
    }
}

impl Drop for Gitea {
    fn drop(&mut self) {
        if let Some(process) = &mut self.process {
            let _ = process.kill();
            let _ = process.wait();
        }
    }
}
