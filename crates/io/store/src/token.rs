//! Bearer tokens, each of which stands for one agent on a shared server.
//!
//! A token is 256 random bits, so a plain SHA-256 of it is safe to keep. Nothing else is kept.

use std::collections::BTreeMap;
use std::mem;
use std::sync::{Mutex, MutexGuard, PoisonError};

use qarail_policy::AgentName;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use tokio::sync::oneshot;
use tokio::time::timeout;

use crate::dialect::CONNECT_TIMEOUT;
use crate::error::Result;
use crate::transaction::parse_row;
use crate::{Record, Store, StoreError, now, time};

const PREFIX: &str = "qarail_";

/// What is known about a token.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Token {
    /// Names it in lists and logs. It is no secret.
    pub id: String,
    /// The agent that its holder acts as.
    pub agent: AgentName,
    /// When it was made.
    pub created_at: String,
    /// When it stopped being valid.
    pub revoked_at: Option<String>,
}

impl Record for Token {
    const KIND: &'static str = "token";
}

fn digest(secret: &str) -> String {
    hex::encode(Sha256::digest(secret))
}

/// Makes a token for `agent`. This is the only time that it can be seen.
pub async fn issue(store: &Store, agent: &AgentName) -> Result<String> {
    let mut bits = [0; 32];
    getrandom::fill(&mut bits).map_err(StoreError::NoRandomness)?;
    let secret = format!("{PREFIX}{}", hex::encode(bits));
    let digest = digest(&secret);
    let id = digest[..12].to_owned();
    let token = Token { id, agent: agent.clone(), created_at: time::text(now()), revoked_at: None };

    let mut transaction = store.write().await?;
    transaction.put_record(&digest, &token).await?;
    transaction.commit().await?;
    Ok(secret)
}

/// Tells which token a request brings.
///
/// The store is asked for each request after it has arrived, so that a revocation holds at once in every
/// server. The requests that arrive while one question is on its way share the next.
#[derive(Debug, Default)]
pub struct Verifier {
    waiting: Mutex<Vec<Question>>,
    turn: tokio::sync::Mutex<()>,
}

#[derive(Debug)]
struct Question {
    digest: String,
    /// Is given the token's JSON, if the store has it.
    answer: oneshot::Sender<Result<Option<String>>>,
}

impl Verifier {
    /// The valid token that `secret` is, if it is one.
    pub async fn verify(&self, store: &Store, secret: &str) -> Result<Option<Token>> {
        if !secret.starts_with(PREFIX) {
            return Ok(None);
        }
        let Some(body) = self.look_up(store, digest(secret)).await? else { return Ok(None) };
        let token: Token = parse_row("a token", &body)?;
        Ok(Some(token).filter(|token| token.revoked_at.is_none()))
    }

    async fn look_up(&self, store: &Store, digest: String) -> Result<Option<String>> {
        let (answer, mut answered) = oneshot::channel();
        self.waiting().push(Question { digest: digest.clone(), answer });

        let _turn = self.turn.lock().await;
        if let Ok(answer) = answered.try_recv() {
            return answer;
        }
        let questions = mem::take(&mut *self.waiting());
        // This request's own question is missing if another took it, and was then cancelled.
        let mut digests = vec![digest.as_str()];
        digests.extend(questions.iter().map(|question| question.digest.as_str()));
        let bodies = ask(store, &digests).await;

        for Question { digest, answer } in questions {
            // Its client may have hung up.
            let _ = answer.send(match &bodies {
                Ok(bodies) => Ok(bodies.get(&digest).cloned()),
                Err(error) => Err(StoreError::Database(error.to_string())),
            });
        }
        Ok(bodies?.remove(&digest))
    }

    fn waiting(&self) -> MutexGuard<'_, Vec<Question>> {
        self.waiting.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Every request waits for this, so a connection that has silently died is given little time.
async fn ask(store: &Store, digests: &[&str]) -> Result<BTreeMap<String, String>> {
    let mut reader = store.read().await?;
    let answer = timeout(CONNECT_TIMEOUT, reader.bodies_under::<Token>(digests)).await;
    answer.unwrap_or_else(|_| Err(StoreError::no_connection()))
}

/// Every token, revoked ones too, oldest first.
pub async fn list(store: &Store) -> Result<Vec<Token>> {
    let mut tokens: Vec<Token> = store.read().await?.records().await?.into_values().collect();
    tokens.sort_by(|a, b| a.created_at.cmp(&b.created_at));
    Ok(tokens)
}

/// Revokes the token that `which` is or is the id of, or every token of the agent that it names.
pub async fn revoke(store: &Store, which: &str) -> Result<Vec<Token>> {
    let which = which.trim();
    let as_secret = digest(which);
    let as_agent = which.parse::<AgentName>().ok();
    let mut transaction = store.write().await?;
    let mut revoked = Vec::new();
    for (key, mut token) in transaction.records::<Token>().await? {
        if key == as_secret || token.id == which || as_agent.as_ref() == Some(&token.agent) {
            token.revoked_at.get_or_insert_with(|| time::text(now()));
            transaction.put_record(&key, &token).await?;
            revoked.push(token);
        }
    }
    if revoked.is_empty() {
        // The text is left out: it may be another store's valid token.
        return Err(StoreError::NoToken);
    }
    transaction.commit().await?;
    Ok(revoked)
}
