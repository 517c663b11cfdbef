use crate::{ProjectKey, Status};

/// What a search asks for. A ticket has to match every filter that is set.
#[derive(Debug, Clone, Default, bon::Builder)]
#[non_exhaustive]
pub struct Query {
    /// A part of the title or the body, in any case.
    pub text: Option<String>,
    /// The project.
    pub project: Option<ProjectKey>,
    /// The status.
    pub status: Option<Status>,
    /// One of the labels.
    pub label: Option<String>,
    /// The envelope that it was filed from.
    pub envelope_id: Option<String>,
    /// That envelope's fingerprint.
    pub fingerprint: Option<String>,
    /// The most tickets to return, newest first.
    pub limit: u32,
}
