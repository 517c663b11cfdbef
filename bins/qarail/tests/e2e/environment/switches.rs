//! Flags through OpenFeature's own provider, and the clock through libfaketime.

use anyhow::Result;
use qarail_testkit::Project;
use qarail_testkit::docker::App;
use qarail_testkit::text;
use serde_json::json;

use crate::{assert_mentions, docker, wait_until};

#[tokio::test]
async fn flags_reach_a_running_process() -> Result<()> {
    let project = project()?;
    let env = project.env_client("run").await?;
    let before_start = env.call("set_flag", json!({"key": "theme", "value": "dark"})).await?;
    assert_eq!(before_start["reached"], json!([]));

    let app = App::at(&env.call("spin_up", json!({})).await?["api_url"])?;
    let flags = json!({"banner": false, "theme": "dark", "size": 3, "limits": {"daily": 5}});
    for key in ["banner", "size", "limits"] {
        env.call("set_flag", json!({"key": key, "value": flags[key]})).await?;
    }
    wait_until("the provider has the flags", async || Ok(app.get("/")?["flags"] == flags)).await
}

#[tokio::test]
async fn the_clock_reaches_a_running_process() -> Result<()> {
    let project = project()?;
    let env = project.env_client("run").await?;
    let app = App::at(&env.call("spin_up", json!({})).await?["api_url"])?;
    let before = app.get("/")?;

    for hour in ["2040-02-29T23", "2001-01-01T00"] {
        let set = env.call("set_clock", json!({"iso_timestamp": format!("{hour}:10:00Z")})).await?;
        assert_eq!(set["faked"], json!(["api"]));
        assert_mentions(&set["note"], "In `lacking`, the system clock did NOT move");
        assert_eq!(app.get("/")?["hour"], hour);
    }

    env.call("set_clock", json!({"iso_timestamp": "real"})).await?;
    let after = app.get("/")?;
    let real_hours = text(&before["hour"])?.."2040";
    assert!(real_hours.contains(&text(&after["hour"])?), "the clock is still faked: {after}");
    Ok(())
}

/// An API that answers with its flags and its hour, and a service that lacks libfaketime.
fn project() -> Result<Project> {
    let docker = docker()?;
    let api = json!({
        "image": docker.images().probe,
        "user": "nobody",
        "command": ["python", "-c", include_str!("apps/switches.py")],
        "environment": {"TZ": "JST-9"},
        "ports": ["8000"],
    });
    let lacking = json!({"environment": {"LD_PRELOAD": "/absent/libfaketime.so.1"}});
    let services = json!({"api": api, "lacking": docker.service("sleep 600", lacking)});
    docker.project(json!({"services": services}), json!({"faketime": ["api", "lacking"]}))
}
