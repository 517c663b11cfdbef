//! A team and its tasks, with the store's part done by a list.

use std::rc::Rc;

use jiff::{SignedDuration, Timestamp};
use qarail_config::{Config, Variables};
use qarail_flow::*;
use serde_json::{Value, json};

pub(crate) const WHOLE_TEAM: &str = "
agents:
  DEV: {flow_role: developer, policy: {may_open_pr: true}}
  QA: {flow_role: qa}
  DOC: {flow_role: documenter}
  PM: {flow_role: cell_pm}
  CHIEF: {flow_role: main_pm}
  OWNER: {flow_role: product_owner}
";

pub(crate) const SMALL_TEAM: &str = "
agents:
  DEV: {flow_role: developer}
  QA: {flow_role: qa}
  PM: {flow_role: cell_pm}
";

#[derive(Clone)]
pub(crate) struct World {
    pub(crate) team: Rc<Team>,
    pub(crate) members: Rc<[Member]>,
    pub(crate) tasks: Vec<Task>,
    pub(crate) now: Timestamp,
}

impl World {
    /// The team of `config`, with one new task.
    pub(crate) fn new(config: &str) -> Self {
        let config = Config::parse(config.as_bytes(), &Variables::default()).unwrap();
        let agents = config.flow_roles().map(|(name, _)| config.agent(name.as_str()).unwrap());
        let members = agents.filter_map(|agent| Member::find(&config, &agent)).collect();
        let team = Rc::new(Team::new(&config));
        let mut world = Self { team, members, tasks: Vec::new(), now: Timestamp::UNIX_EPOCH };
        world.add_task();
        world
    }

    pub(crate) fn add_task(&mut self) {
        let task =
            Task::new(self.new_id(), Draft::new("Mend it"), "PAT".parse().unwrap(), self.now);
        self.tasks.push(task.unwrap());
    }

    fn new_id(&self) -> TaskId {
        TaskId::new(self.tasks.len().try_into().unwrap())
    }

    pub(crate) fn member(&self, name: &str) -> Member {
        self.members.iter().find(|member| member.name.as_str() == name).unwrap().clone()
    }

    pub(crate) fn wait(&mut self, seconds: i64) {
        self.now += SignedDuration::from_secs(seconds);
    }

    /// Hands `act` the turn of `member` at a copy of task `index`.
    pub(crate) fn turn<T>(
        &self,
        member: &Member,
        index: usize,
        act: impl FnOnce(Turn<'_>, Task) -> T,
    ) -> T {
        let task = self.tasks[index].clone();
        let children = self.tasks.iter().filter(|child| child.parent == Some(task.id));
        let children: Vec<_> = children.cloned().collect();
        let is_mine =
            |task: &&Task| task.is_claimed() && task.holder.as_ref() == Some(&member.name);
        let busy_with = if member.is_manager() { None } else { self.tasks.iter().find(is_mine) };
        let turn = Turn::new(&self.team, member, self.now).with_children(&children);
        act(turn.busy_with(busy_with.map(|task| task.id)), task)
    }

    /// Arguments that satisfy every verb, with `changes` laid over them.
    pub(crate) fn request(&self, changes: Value) -> Request {
        let mut request = json!({
            "plan": "Plan", "notes": "Notes", "reason": "Reason", "issues": ["Issue"],
            "files": ["a.md"], "title": format!("Part {}", self.tasks.len()),
        });
        request.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        let mut request: Request = serde_json::from_value(request).unwrap();
        request.new_id = self.new_id();
        request
    }

    /// Returns whether the verb changed anything.
    pub(crate) fn apply(
        &mut self,
        member: &Member,
        verb: Verb,
        index: usize,
        request: &Request,
    ) -> Result<bool, Refusal> {
        let (outcome, task) =
            self.turn(member, index, |turn, mut task| (turn.apply(&mut task, verb, request), task));
        let has_changed = matches!(outcome, Ok(Outcome::Done | Outcome::Delegated(_)));
        assert!(
            has_changed || task == self.tasks[index],
            "`{verb}` did not apply, yet changed the task"
        );
        self.tasks[index] = task;
        if let Outcome::Delegated(child) = outcome? {
            self.tasks.push(*child);
        }
        Ok(has_changed)
    }

    /// Applies each of `steps` to the first task. All must succeed.
    pub(crate) fn play(&mut self, steps: &[(&str, Verb)]) {
        for (name, verb) in steps {
            let changed = self.apply(&self.member(name), *verb, 0, &self.request(json!({})));
            assert_eq!(changed, Ok(true), "{name} {verb}");
        }
    }

    pub(crate) fn order(&mut self, order: Order, index: usize) -> Result<(), Refusal> {
        self.tasks[index].apply_order(order, "Because", &"PAT".parse().unwrap(), self.now)
    }
}
