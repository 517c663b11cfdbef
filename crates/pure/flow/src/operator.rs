//! What happens to a task without an agent's verb.

use jiff::Timestamp;
use qarail_policy::AgentName;
use serde::{Deserialize, Serialize};

use crate::loops::Loops;
use crate::names::named;
use crate::refusal::ensure;
use crate::request::{within_limits, written};
use crate::{Refusal, Row, Task, Trigger};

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
    pub fn obey(
        &mut self,
        order: Order,
        note: &str,
        by: &AgentName,
        now: Timestamp,
    ) -> Result<(), Refusal> {
        let (id, status) = (self.id, self.status);
        let row = Row::unbidden(Trigger::Order(order), status).ok_or_else(|| {
            Refusal::state(format!("`{id}` is `{status}`, where `{order}` does not apply"))
                .advising(format!("see its history with `qarail task show {id}`"))
        })?;
        let notes = written([&note.to_owned()]);
        ensure(order != Order::SendBack || !notes.is_empty(), || {
            Refusal::gap("reason", "a task is not sent back without a reason")
        })
        .and(within_limits("reason", &notes))
        .map_err(|refusal| {
            refusal.advising("say in a few lines, with `--reason`, what has to change")
        })?;

        self.holder = None;
        self.receipts.clear();
        self.move_to(row.to);
        match order {
            Order::SendBack => self.hand_back(notes),
            Order::Release => self.loops = Loops::default(),
            Order::Approve | Order::Cancel => {}
        }
        self.log(by, order.as_str(), note, now);
        Ok(())
    }

    /// Takes it from a holder who has fallen silent. A paused or blocked task stays theirs.
    pub fn lapse(&mut self, now: Timestamp) {
        if let Some(row) = Row::unbidden(Trigger::Lapse, self.status)
            && let Some(holder) = self.holder.take()
        {
            self.move_to(row.to);
            self.log(&holder, "lapse", "", now);
        }
    }
}
