//! What happens to a task without an agent's verb.

use jiff::Timestamp;
use qarail_policy::AgentName;
use serde::{Deserialize, Serialize};

use crate::loops::Loops;
use crate::names::named;
use crate::request::{check_limits, non_blank};
use crate::{Action, Notice, Refusal, Row, Task, Trigger};

named! {
    /// A command of the operator.
    Order {
        Approve = "approve",
        SendBack = "send-back",
        Cancel = "cancel",
        Release = "release",
    }
}

impl Task {
    /// Carries out the operator's `order`. `note` says why.
    pub fn apply_order(
        &mut self,
        order: Order,
        note: &str,
        by: &AgentName,
        now: Timestamp,
    ) -> Result<(), Refusal> {
        let id = self.id;
        let status = self.status;
        let row = Row::without_agent(Trigger::Order(order), status).ok_or_else(|| {
            Refusal::invalid_state(format!("`{id}` is `{status}`, where `{order}` does not apply"))
                .with_remedy(format!("see its history with `qarail task show {id}`"))
        })?;
        let notes = non_blank([&note.to_owned()]);
        let remedy = "say in a few lines, with `--reason`, what has to change";
        if order == Order::SendBack && notes.is_empty() {
            let refusal = Refusal::gap("reason", "a task is not sent back without a reason");
            return Err(refusal.with_remedy(remedy));
        }
        check_limits("reason", &notes).map_err(|refusal| refusal.with_remedy(remedy))?;

        self.holder = None;
        self.receipts.clear();
        self.move_to(row.to);
        match order {
            Order::SendBack => self.hand_back(notes),
            Order::Release => self.loops = Loops::default(),
            Order::Approve | Order::Cancel => {}
        }
        self.log(by, Action::Order(order), note, now);
        Ok(())
    }

    /// Takes it from a holder who has fallen silent. A paused or blocked task stays theirs.
    pub fn lapse(&mut self, now: Timestamp) {
        if let Some(row) = Row::without_agent(Trigger::Lapse, self.status)
            && let Some(holder) = self.holder.take()
        {
            self.move_to(row.to);
            self.log(&holder, Action::Notice(Notice::Lapse), "", now);
        }
    }
}
