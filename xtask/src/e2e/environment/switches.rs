//! Flags through OpenFeature's own provider, and the clock through libfaketime.

use anyhow::Result;
use serde_json::json;

use super::rig::{App, Rig, eventually, mentions, same, text, with};

pub(super) async fn flags_and_the_clock_reach_a_running_process(rig: &Rig<'_>) -> Result<()> {
    let api = json!({
        "image": rig.images.probe,
        "user": "nobody",
        "command": ["python", "-c", include_str!("apps/switches.py")],
        "environment": {"TZ": "JST-9"},
        "ports": ["8000"],
    });
    let lacking = json!({"environment": {"LD_PRELOAD": "/absent/libfaketime.so.1"}});
    let services = json!({"api": api, "lacking": with(rig.script("sleep 600"), lacking)});
    let project =
        rig.project(json!({"services": services}), json!({"faketime": ["api", "lacking"]}))?;
    let agent = project.agent("run").await?;

    let early = agent.call("set_flag", json!({"key": "theme", "value": "dark"})).await?;
    same(&early["reached"], json!([]))?;
    let app = App::at(&agent.call("spin_up", json!({})).await?["api_url"])?;
    let flags = json!({"banner": false, "theme": "dark", "size": 3, "limits": {"daily": 5}});
    for key in ["banner", "size", "limits"] {
        agent.call("set_flag", json!({"key": key, "value": flags[key]})).await?;
    }
    eventually("the provider has the flags", async || Ok(app.get("/")?["flags"] == flags)).await?;

    let before = app.get("/")?;
    for hour in ["2040-02-29T23", "2001-01-01T00"] {
        let set =
            agent.call("set_clock", json!({"iso_timestamp": format!("{hour}:10:00Z")})).await?;
        same(&set["faked"], ["api"])?;
        mentions(&set["note"], &["In `lacking`, the system clock did NOT move"])?;
        same(&app.get("/")?["hour"], hour)?;
    }
    agent.call("set_clock", json!({"iso_timestamp": "real"})).await?;
    let after = app.get("/")?;
    same((text(&before["hour"])?.."2040").contains(&text(&after["hour"])?), true)
}
