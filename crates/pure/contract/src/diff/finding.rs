//! A difference as the comparison finds it, before a ruleset has judged it.

use std::rc::Rc;

use qarail_rules::{Kind, Ruleset};

use crate::model::schema::Name;
use crate::model::{Direction, Origin};
use crate::sets::{Case, Demand, Side};

#[derive(Debug)]
pub(super) struct Finding {
    pub(super) topic: Topic,
    /// The property that it concerns, if not the value that was compared.
    pub(super) property: Option<Name>,
    /// What happened, as the end of a sentence: "is now required".
    pub(super) text: String,
    /// For each side, the values that only it allows.
    pub(super) surplus: [Option<Surplus>; 2],
    pub(super) at: [Option<Origin>; 2],
    /// The sides whose `at` is the cause. The other is only where to look for what is missing.
    pub(super) blamed: [bool; 2],
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Topic {
    /// A set of values changed. The kind follows from the way that it did, and where it travels.
    Values(Facet),
    Kind(Kind),
    /// The first kind, unless only the second is breaking.
    Either(Kind, Kind),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Facet {
    Type,
    Enum,
    Null,
    Constraint,
    Presence,
}

/// Values that one side allows and the other does not.
#[derive(Debug, Clone)]
pub(super) struct Surplus {
    /// False where such values could be neither found nor ruled out.
    pub(super) is_sure: bool,
    pub(super) lead: Option<Lead>,
}

/// Where to look for a witness: among the values of `case` that meet `demand`.
#[derive(Debug, Clone)]
pub(super) struct Lead {
    pub(super) case: Rc<Case>,
    pub(super) demand: Demand,
}

impl Surplus {
    pub(super) const UNSURE: Self = Self { is_sure: false, lead: None };

    pub(super) fn sure(case: &Rc<Case>, demand: Demand) -> Self {
        Self { is_sure: true, lead: Some(Lead { case: Rc::clone(case), demand }) }
    }

    /// Adds to what is known of one side, keeping whichever says more.
    pub(super) fn add_to(self, known: &mut Option<Self>) {
        let worth = |surplus: &Self| (surplus.is_sure, surplus.lead.is_some());
        if known.as_ref().is_none_or(|known| worth(&self) > worth(known)) {
            *known = Some(self);
        }
    }
}

/// What a value is to the client, which decides the family of kinds for its changes.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Role {
    Parameter,
    Request,
    Response,
}

impl Role {
    pub(super) fn body(direction: Direction) -> Self {
        match direction {
            Direction::Request => Self::Request,
            Direction::Response => Self::Response,
        }
    }

    pub(super) fn parameter(direction: Direction) -> Self {
        match direction {
            Direction::Request => Self::Parameter,
            Direction::Response => Self::Response,
        }
    }

    pub(super) fn direction(self) -> Direction {
        if self == Self::Response { Direction::Response } else { Direction::Request }
    }

    /// The kinds for a set that lost values, and for one that gained some.
    fn kinds(self, facet: Facet) -> [Kind; 2] {
        use Kind::*;
        match (self, facet) {
            (Self::Parameter, Facet::Presence) => {
                [ParameterRequiredAdded, ParameterRequiredDropped]
            }
            (Self::Parameter, Facet::Constraint) => {
                [ParameterConstraintNarrowed, ParameterConstraintWidened]
            }
            (Self::Parameter, _) => [ParameterTypeNarrowed, ParameterTypeWidened],
            (Self::Request, Facet::Presence) => [RequestRequiredAdded, RequestRequiredDropped],
            (Self::Request, Facet::Constraint) => {
                [RequestConstraintNarrowed, RequestConstraintWidened]
            }
            (Self::Request, _) => [RequestTypeNarrowed, RequestTypeWidened],
            (Self::Response, Facet::Presence) => [ResponseRequiredAdded, ResponseRequiredDropped],
            (Self::Response, Facet::Constraint) => {
                [ResponseConstraintNarrowed, ResponseConstraintWidened]
            }
            (Self::Response, Facet::Type) => [ResponseTypeNarrowed, ResponseTypeWidened],
            (Self::Response, Facet::Enum) => [ResponseEnumNarrowed, ResponseEnumWidened],
            (Self::Response, Facet::Null) => [ResponseTypeNarrowed, ResponseBecameNullable],
        }
    }
}

impl Finding {
    pub(super) fn new(
        topic: impl Into<Topic>,
        text: impl Into<String>,
        at: [Option<Origin>; 2],
    ) -> Self {
        Self {
            topic: topic.into(),
            property: None,
            text: text.into(),
            surplus: [None, None],
            at,
            blamed: [true; 2],
        }
    }

    /// Something that is at `origin` on one side, and missing from `container` on the other.
    pub(super) fn one_sided(
        topic: impl Into<Topic>,
        text: impl Into<String>,
        side: Side,
        origin: Option<Origin>,
        container: Option<Origin>,
    ) -> Self {
        Self {
            blamed: side.pair(true, false),
            ..Self::new(topic, text, side.pair(origin, container))
        }
    }

    /// `side` demands that something be there, and the other side does not.
    pub(super) fn presence(side: Side, at: [Option<Origin>; 2], lead: Option<Lead>) -> Self {
        let text = if side == Side::New { "is now required" } else { "is no longer required" };
        Self::new(Facet::Presence, text, at).with(side.other(), Surplus { is_sure: true, lead })
    }

    pub(super) fn about(self, property: &Name) -> Self {
        Self { property: Some(property.clone()), ..self }
    }

    pub(super) fn with(mut self, side: Side, surplus: Surplus) -> Self {
        self.surplus[side] = Some(surplus);
        self
    }

    /// Whether it is no more than a new listed value in a response, or a new field in a closed one.
    /// A list that also lost a value may have had it renamed, which no client takes in its stride.
    pub(super) fn only_adds(&self, kind: Kind, counted: [bool; 2]) -> bool {
        match kind {
            Kind::ResponseEnumWidened => self.surplus[Side::Old].is_none() || !counted[Side::Old],
            _ => self.topic == Topic::Either(Kind::ResponseFieldAdded, kind),
        }
    }

    /// The kind under a ruleset, and the side that a witness would be valid in.
    ///
    /// Surplus on a side that is not `counted` is made good by another alternative further up.
    pub(super) fn judge(
        &self,
        role: Role,
        counted: [bool; 2],
        ruleset: Ruleset,
    ) -> Option<(Kind, Side)> {
        let side = if self.surplus[Side::Old].is_some() { Side::Old } else { Side::New };
        let facet = match self.topic {
            Topic::Either(first, second) if second.breaks(ruleset) && !first.breaks(ruleset) => {
                return Some((second, side));
            }
            Topic::Kind(kind) | Topic::Either(kind, _) => return Some((kind, side)),
            Topic::Values(facet) => facet,
        };
        // A breaking kind outweighs a compatible one, then a sure one an unsure one. In a tie the
        // old side wins.
        let mut verdict = None;
        let mut heaviest = None;
        for side in Side::BOTH {
            if !counted[side] {
                continue;
            }
            let Some(Surplus { is_sure, .. }) = self.surplus[side] else { continue };
            let kind = role.kinds(facet)[side];
            let breaks = kind.breaks(ruleset);
            let weight = (breaks, is_sure);
            if heaviest.is_none_or(|heaviest| weight > heaviest) {
                heaviest = Some(weight);
                let kind = if breaks && !is_sure { Kind::Undecided } else { kind };
                verdict = Some((kind, side));
            }
        }
        verdict
    }
}

impl From<Kind> for Topic {
    fn from(kind: Kind) -> Self {
        Self::Kind(kind)
    }
}

impl From<Facet> for Topic {
    fn from(facet: Facet) -> Self {
        Self::Values(facet)
    }
}

/// The document that says what may be sent in `direction`, when an old client calls the new API.
pub(super) fn sender(direction: Direction) -> Side {
    match direction {
        Direction::Request => Side::Old,
        Direction::Response => Side::New,
    }
}

/// "was removed" for what only the old side has, and "was added" for what only the new has.
pub(super) fn only_on(side: Side) -> &'static str {
    if side == Side::Old { "was removed" } else { "was added" }
}

/// The first few of `items`, joined for a sentence.
pub(super) fn listing(items: &[String]) -> String {
    const SHOWN: usize = 6;
    if items.len() > SHOWN {
        return format!("{} and {} more", items[..SHOWN - 1].join(", "), items.len() - (SHOWN - 1));
    }
    match items {
        [first @ .., last] if !first.is_empty() => format!("{} and {last}", first.join(", ")),
        _ => items.concat(),
    }
}

/// A value between backticks, cut short if it is long.
pub(super) fn quoted_value(value: &serde_json::Value) -> String {
    const SHOWN: usize = 80;
    // A backtick of its own would end the quotation.
    let text = value.to_string().replace('`', r"\u0060");
    match text.char_indices().nth(SHOWN) {
        Some((end, _)) => format!("`{}…`", &text[..end]),
        None => format!("`{text}`"),
    }
}
