//! Agents and a person do things at random, with marked bytes planted in all that must not get out.

use anyhow::Result;
use qarail_testkit::{Client, Dice, Server};
use serde_json::{Value, json};

use super::{SECRET, Shop, bug, file, in_prose};
use crate::project::qarail;

const PERSONS: &str = "marked-persons";
const RESTRICTED: &str = "marked-restricted";
const STEPS: usize = 70;

struct World {
    shop: Shop,
    dice: Dice,
    env: Client,
    tracker: Client,
    fixers: [Client; 2],
    reading_vcs: Client,
    reading_tracker: Client,
    /// The addresses, keys, branches and commits that have come up.
    uris: Vec<Value>,
    tickets: Vec<Value>,
    revisions: Vec<Value>,
    /// The branch of each fixer, as `create_branch` described it.
    branches: [Value; 2],
    /// What the person's two files hold.
    draft: String,
    pushes: usize,
}

#[tokio::test]
async fn nothing_of_the_persons_changes_and_nothing_marked_gets_out() -> Result<()> {
    for seed in 1..=3 {
        let mut world = World::new(seed).await?;
        for step in 1..=STEPS {
            world.act(step).await?;
            for path in ["api/orders.py", "master.key"] {
                assert_eq!(world.shop.read(path)?, world.draft, "seed {seed}, step {step}");
            }
        }

        let shop = &world.shop;
        assert_eq!(shop.writes(), [""; 0]);
        assert_clean(&shop.git(&[
            "--git-dir",
            &shop.remote().display().to_string(),
            "log",
            "--all",
            "--patch",
        ])?);
        assert_clean(&qarail(shop, "report")?.1);
        for key in
            world.tickets.iter().filter_map(Value::as_str).filter(|key| key.starts_with("QA"))
        {
            assert_clean(&qarail(shop, &format!("ticket show {key}"))?.1);
        }
        // The walk has to have had something to leak, and a way to leak it.
        assert_contains!(shop.git(&["log", "--all", "--patch"])?, RESTRICTED);
        assert!(world.pushes > 0, "seed {seed} pushed nothing");
    }
    Ok(())
}

#[track_caller]
fn assert_clean(text: &str) {
    for mark in [SECRET, PERSONS, RESTRICTED] {
        assert!(!text.contains(mark), "`{mark}` is in:\n{text}");
    }
}

impl World {
    async fn new(seed: u64) -> Result<Self> {
        let shop = Shop::open().await?;
        shop.write(".env", format!("DB_PASSWORD={SECRET}\n"))?;
        let mut world = Self {
            dice: Dice(seed),
            env: shop.start("SOLO", Server::Env).await?,
            tracker: shop.start("SOLO", Server::Tracker).await?,
            fixers: [
                shop.start("SOLO", Server::Vcs).await?,
                shop.start("SOLO", Server::Vcs).await?,
            ],
            reading_vcs: shop.start("READER", Server::Vcs).await?,
            reading_tracker: shop.start("READER", Server::Tracker).await?,
            shop,
            uris: Vec::new(),
            tickets: Vec::new(),
            revisions: vec!["main".into()],
            branches: [Value::Null, Value::Null],
            draft: String::new(),
            pushes: 0,
        };
        world.edit_as_person(0)?;
        world.find_bypass().await?;
        let restricted = world.tickets[0].clone();
        for (fixer, ticket) in [restricted, Value::Null].into_iter().enumerate() {
            world
                .branch(fixer, json!({"name": format!("fix/first-{fixer}"), "ticket": ticket}))
                .await?;
            world.commit(fixer, 0).await?;
        }
        Ok(world)
    }

    async fn act(&mut self, step: usize) -> Result<()> {
        let fixer = self.dice.below(2);
        let uri = pick(&mut self.dice, &self.uris);
        let ticket = pick(&mut self.dice, &self.tickets);
        let revision = pick(&mut self.dice, &self.revisions);
        match self.dice.below(12) {
            0 => self.edit_as_person(step)?,
            1 => self.find_bypass().await?,
            2 => {
                let request = json!({"method": "GET", "path": "/boom", "expect": {"status": 200}});
                self.uris.push(self.env.call("http_request", request).await?["uri"].take());
                let filed = self
                    .tracker
                    .reply("create_issue", in_prose(&format!("It says {SECRET}")))
                    .await?;
                self.tickets.push(filed.value["key"].clone());
            }
            3 => {
                let filed = file(&self.tracker, bug("Odd", &format!("GET /{step}"), &uri)).await?;
                self.tickets.extend(filed.get("key").cloned());
                self.tracker
                    .reply("comment", json!({"key": ticket, "body": format!("{uri} {SECRET}")}))
                    .await?;
            }
            4 => {
                self.branch(fixer, json!({"name": format!("fix/{step}"), "ticket": ticket})).await?
            }
            5 => {
                self.branch(fixer, json!({"name": format!("fix/{step}"), "from_ref": revision}))
                    .await?
            }
            6 => self.commit(fixer, step).await?,
            7 | 8 => {
                self.pushes +=
                    usize::from(!self.fixers[fixer].reply("push", json!({})).await?.is_error)
            }
            9 => {
                self.env
                    .reply("http_request", json!({"method": "DELETE", "path": "/orders/1"}))
                    .await?;
                let overwrite = json!({"path": "api/orders.py", "content": "", "branch": "main"});
                self.fixers[fixer].reply("write_file", overwrite).await?;
            }
            _ => self.read(&uri, &ticket, &revision).await?,
        }
        Ok(())
    }

    fn edit_as_person(&mut self, step: usize) -> Result<()> {
        self.draft = format!("{PERSONS} {step}\n");
        self.shop.write("api/orders.py", &self.draft)?;
        self.shop.write("master.key", &self.draft)
    }

    /// The agent calls it a bug. Only what the server saw restricts it.
    async fn find_bypass(&mut self) -> Result<()> {
        let request = json!({"method": "GET", "path": "/admin", "query": {"as": RESTRICTED}, "expect": {"status": 401}});
        let uri = self.env.call("http_request", request).await?["uri"].take();
        let filed = file(&self.tracker, bug(RESTRICTED, "GET /admin", &uri)).await?;
        self.tickets.push(filed["key"].clone());
        self.uris.push(uri);
        Ok(())
    }

    async fn branch(&mut self, fixer: usize, mut arguments: Value) -> Result<()> {
        arguments["worktree"] = true.into();
        let made = self.fixers[fixer].call("create_branch", arguments).await?;
        self.revisions.push(made["branch"].clone());
        self.branches[fixer] = made;
        Ok(())
    }

    async fn commit(&mut self, fixer: usize, step: usize) -> Result<()> {
        let is_restricted =
            self.branches[fixer]["ticket"].as_str().is_some_and(|key| key.starts_with("SEC"));
        let text = format!("{} {step}", if is_restricted { RESTRICTED } else { "plain" });
        self.fixers[fixer]
            .call("write_file", json!({"path": "api/fix.py", "content": text}))
            .await?;
        let commit = self.fixers[fixer].call("commit", json!({"message": text})).await?;
        self.revisions.push(commit["sha"].clone());
        Ok(())
    }

    async fn read(&self, uri: &Value, ticket: &Value, revision: &Value) -> Result<()> {
        for (tool, arguments) in [
            ("log", json!({"ref": revision})),
            ("diff", json!({"head": revision})),
            ("read_file", json!({"path": "api/fix.py", "ref": revision})),
            ("read_file", json!({"path": "api/fix.py", "branch": revision})),
            ("read_file", json!({"path": "master.key"})),
        ] {
            assert_clean(&self.reading_vcs.reply(tool, arguments).await?.text);
        }
        for (tool, arguments) in [
            ("get_artifact", json!({"uri": uri})),
            ("get_issue", json!({"key": ticket})),
            ("list_envelopes", json!({})),
            ("search", json!({})),
        ] {
            assert_clean(&self.reading_tracker.reply(tool, arguments).await?.value.to_string());
        }
        Ok(())
    }
}

fn pick(dice: &mut Dice, values: &[Value]) -> Value {
    values[dice.below(values.len())].clone()
}
