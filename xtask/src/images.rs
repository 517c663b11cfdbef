//! The images that the tests on Docker start from.
//!
//! They are the usual public ones. Where those cannot be pulled, stand-ins are built from Debian's
//! packages, once, under names of their own.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use qarail_testkit::Scratch;

use crate::python::Python;
use crate::{shop, workspace};

const PYTHON: &str = "python:3.12-slim";
const POSTGRES: &str = "postgres:17";
const FLAGD_PROVIDER: &str = "openfeature-provider-flagd==0.6.1";

const DEBIAN_PACKAGES: &str = "gosu,libfaketime,postgresql-15,python-is-python3,python3-pip";
const FILES: [(&str, &str); 4] = [
    ("postgres.Dockerfile", include_str!("images/postgres.Dockerfile")),
    ("postgres.sh", include_str!("images/postgres.sh")),
    ("probe.Dockerfile", include_str!("images/probe.Dockerfile")),
    ("python.Dockerfile", include_str!("images/python.Dockerfile")),
];

pub(crate) struct Images {
    pub(crate) python: String,
    pub(crate) postgres: String,
    /// Python with libfaketime, psycopg and OpenFeature's flagd provider.
    pub(crate) probe: String,
}

impl Images {
    pub(crate) fn get() -> Result<Self> {
        ensure!(docker_succeeds(&["info"]), "this needs a running Docker engine");
        let requirements = fs::read_to_string(shop::source().join("requirements.txt"))?;
        let inputs = (DEBIAN_PACKAGES, FILES, FLAGD_PROVIDER, requirements);
        let [python, postgres, probe] =
            ["python", "postgres", "probe"].map(|name| tag(name, &inputs));

        let can_pull = |image: &str| has(image) || docker_succeeds(&["pull", "--quiet", image]);
        if !has(&python) && can_pull(PYTHON) && can_pull(POSTGRES) {
            if !has(&probe) {
                build(context()?.path(), "probe", &probe, PYTHON)?;
            }
            return Ok(Self { python: PYTHON.to_owned(), postgres: POSTGRES.to_owned(), probe });
        }
        if !has(&python) || !has(&postgres) {
            eprintln!(
                "The public images cannot be pulled; building stand-ins from Debian's packages"
            );
            let (debian, folder) = (debian()?, context()?);
            download_wheels(&folder.path().join("wheels"))?;
            build(folder.path(), "postgres", &postgres, &debian)?;
            build(folder.path(), "python", &python, &debian)?;
        }
        Ok(Self { probe: python.clone(), python, postgres })
    }

    /// The shop in a scratch repository with a bare remote, ready for `spin_up`.
    pub(crate) fn shop(&self) -> Result<Scratch> {
        let scratch = shop::copy()?;
        shop::replace(&scratch, "Dockerfile", PYTHON, &self.python)?;
        shop::replace(&scratch, "compose.yaml", POSTGRES, &self.postgres)?;
        scratch.publish()?;
        Ok(scratch)
    }
}

/// A name that changes with `inputs`, so that a kept image is never stale.
fn tag(name: &str, inputs: &impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    inputs.hash(&mut hasher);
    format!("qarail-e2e/{name}:{:x}", hasher.finish())
}

fn docker_succeeds(arguments: &[&str]) -> bool {
    Command::new("docker").args(arguments).output().is_ok_and(|output| output.status.success())
}

fn has(image: &str) -> bool {
    docker_succeeds(&["image", "inspect", image])
}

fn context() -> Result<tempfile::TempDir> {
    let folder = tempfile::tempdir()?;
    for (name, content) in FILES {
        fs::write(folder.path().join(name), content)?;
    }
    Ok(folder)
}

fn build(folder: &Path, name: &str, image: &str, base: &str) -> Result<()> {
    let mut docker = Command::new("docker");
    docker
        .args(["build", "--quiet", "--tag", image, "--file"])
        .arg(folder.join(format!("{name}.Dockerfile")));
    docker.args([
        format!("--build-arg=BASE={base}"),
        format!("--build-arg=PROVIDER={FLAGD_PROVIDER}"),
    ]);
    workspace::run(docker.arg(folder).stdout(Stdio::null()))
}

/// Debian with every package that the stand-ins need.
fn debian() -> Result<String> {
    let image = tag("debian", &DEBIAN_PACKAGES);
    if !has(&image) {
        let folder = tempfile::tempdir()?;
        let archive = folder.path().join("debian.tar");
        let unused = [
            "/usr/share/doc",
            "/usr/share/man",
            "/usr/share/locale",
            "/usr/lib/postgresql/15/lib/bitcode",
        ];
        let mut bootstrap = Command::new("mmdebstrap");
        bootstrap.args(["--quiet", "--variant=apt", &format!("--include={DEBIAN_PACKAGES}")]);
        bootstrap.args(unused.map(|folder| format!("--dpkgopt=path-exclude={folder}/*")));
        workspace::run(bootstrap.arg("bookworm").arg(&archive))
            .context("building the stand-ins needs Debian's package `mmdebstrap`")?;
        workspace::run(
            Command::new("docker").arg("import").arg(archive).arg(&image).stdout(Stdio::null()),
        )?;
    }
    Ok(image)
}

/// By the host's pip, which knows the way to a package index even where containers do not.
fn download_wheels(folder: &Path) -> Result<()> {
    let mut pip = Python::shop()?.module("pip");
    pip.args(["download", "--quiet", "--only-binary=:all:", "--python-version=3.11"]);
    pip.arg("--requirement").arg(shop::source().join("requirements.txt")).arg(FLAGD_PROVIDER);
    workspace::run(pip.arg("--dest").arg(folder))
}
