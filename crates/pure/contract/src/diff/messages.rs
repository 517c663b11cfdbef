//! Comparing the parts of a request and of its responses.
//!
//! A `direction` is the way that a part travels, not the kind of message that it is in. The API
//! sends the request of a webhook or a callback, so that request has `Direction::Response`.

use qarail_rules::Kind;

use super::finding::{Facet, Finding, Role, Surplus, Topic, only_on, sender};
use super::matching::{Match, Matching};
use super::operations::{Differences, Markup, Site};
use super::pairs::Notation;
use super::spread;
use crate::model::schema::Type;
use crate::model::{Content, Direction, Operation, Parameter, Place, Response, SchemaId, Style};
use crate::sets::{Sets, Side, Term};

impl Differences<'_> {
    pub(super) fn parameters(
        &mut self,
        site: &Site,
        operations: [&Operation; 2],
        direction: Direction,
    ) {
        let mut lists = operations.map(|operation| &operation.parameters[..]);
        let sets = &mut self.graph(direction).sets;
        let regrouped;
        if may_be_regrouped(sets, lists) {
            regrouped = spread::regrouped(sets, lists, sender(direction));
            lists = regrouped.each_ref().map(|list| &list[..]);
        }
        let matching = Matching::of(lists).by_side(|side, parameter| {
            let place = parameter.place;
            // The key is the place, a position in the path, and a name.
            let key = match place {
                // A path parameter's name is never sent, so it is known by its position.
                Place::Path if direction == Direction::Request => {
                    let mut placeholders = operations[side].placeholders();
                    (place, placeholders.position(|name| name == parameter.name), String::new())
                }
                // This parameter is the whole query string, so its name is not sent either.
                Place::QueryString => (place, None, String::new()),
                _ => (place, None, wire_name(parameter)),
            };
            [key]
        });
        let matching = matching.by_side(|side, parameter| {
            spread::is_nameless(sets, side, parameter).then_some(parameter.place)
        });
        // A path parameter without a placeholder cannot be sent, so adding or removing one is no
        // change. One that both documents have is compared, since the mistake may be in the path.
        let strays = operations.map(|operation| &operation.strays[..]);
        let stray_pairs = Matching::of(strays).by(|stray| [&stray.name]).all();
        let shared_strays = stray_pairs.filter(|pair| matches!(pair, Match::Both(_)));
        for pair in matching.all().chain(shared_strays) {
            let label = format!("{} parameter", pair.first().place);
            self.parameter(site, &label, &pair, direction);
        }
    }

    /// A parameter or a response header.
    fn parameter(
        &mut self,
        owner: &Site,
        label: &str,
        pair: &Match<'_, Parameter>,
        direction: Direction,
    ) {
        let name = &pair.first().name;
        let at = pair.each().map(|parameter| Some(parameter?.origin));
        let site = owner.part(&format!("{label} `{name}`"), Role::parameter(direction), at);
        let site = Site { name: Some(name.clone()), ..site };
        let parameters = match *pair {
            Match::Both(parameters) => parameters,
            Match::Only(side, only) => {
                let kind = match (direction, side) {
                    (Direction::Request, Side::Old) => Kind::ParameterRemoved,
                    (Direction::Request, _) if only.required => Kind::ParameterAddedRequired,
                    (Direction::Request, _) => Kind::ParameterAddedOptional,
                    (Direction::Response, Side::Old) => Kind::ResponseHeaderRemoved,
                    (Direction::Response, _) => Kind::ResponseHeaderAdded,
                };
                let text = added_or_removed(side, only.required);
                let finding =
                    Finding::one_sided(kind, text, side, at[side], owner.at[side.other()]);
                self.remark(&site, finding);
                return;
            }
        };
        let [old, new] = parameters;
        for side in Side::BOTH {
            let own = parameters[side];
            let other = parameters[side.other()];
            if own.required && !other.required {
                self.remark(&site, Finding::presence(side, at, None));
            }
            let verb = if side == Side::Old { "no longer has" } else { "now has" };
            let flags = [
                ("allowEmptyValue", own.allows_empty && !other.allows_empty),
                ("allowReserved", own.allows_reserved && !other.allows_reserved),
            ];
            for (flag, is_only_here) in flags {
                if is_only_here {
                    let finding = Finding::new(Facet::Constraint, format!("{verb} `{flag}`"), at);
                    // The side with the flag certainly allows values that the other does not.
                    let surplus = Surplus { is_sure: true, lead: None };
                    self.remark(&site, finding.with(side, surplus));
                }
            }
        }
        if new.deprecated && !old.deprecated {
            self.remark(&site, Finding::new(Kind::FieldDeprecated, "is now deprecated", at));
        }
        let sender = sender(direction);
        let term = self.graph(direction).sets.term(sender, parameters[sender].schema);
        if let Some(text) = self.restyled([&old.style, &new.style], term, direction) {
            self.remark(&site, Finding::new(Kind::ParameterStyleChanged, text, at));
        }
        let notation = if is_flat(&old.style) && is_flat(&new.style) {
            Notation::Text
        } else {
            Notation::Json
        };
        self.unread(&site, [&old.unread, &new.unread]);
        self.extras(&site, [old.schema, new.schema], Markup::None);
        self.schemas(site, [old.schema, new.schema], notation);
    }

    /// Says how the style changed, if that changes how any value of `term` is written.
    fn restyled(
        &mut self,
        styles: [&Style; 2],
        term: Term,
        direction: Direction,
    ) -> Option<String> {
        let [old, new] = styles;
        if old == new {
            return None;
        }
        let shape = self.graph(direction).sets.shape(term);
        let mut types = shape.cases().map(|case| case.ty);
        if types.all(|ty| spelling(old, ty) == spelling(new, ty)) {
            return None;
        }
        Some(format!("is now written as {new}, not as {old}"))
    }

    pub(super) fn body(&mut self, owner: &Site, operations: [&Operation; 2], direction: Direction) {
        let bodies = operations.map(|operation| operation.body.as_ref());
        let at = bodies.map(|body| Some(body?.origin));
        let site = owner.part("request body", Role::body(direction), at);
        let (side, only) = match bodies {
            [None, None] => return,
            [Some(old), None] => (Side::Old, old),
            [None, Some(new)] => (Side::New, new),
            [Some(old), Some(new)] => {
                if old.required != new.required {
                    let side = if old.required { Side::Old } else { Side::New };
                    self.remark(&site, Finding::presence(side, at, None));
                }
                self.unread(&site, [&old.unread, &new.unread]);
                self.content(&site, [&old.content, &new.content]);
                return;
            }
        };
        let kind = match (direction, side) {
            (Direction::Request, Side::Old) => Kind::RequestBodyRemoved,
            (Direction::Request, _) if only.required => Kind::RequestBodyAddedRequired,
            (Direction::Request, _) => Kind::RequestBodyAddedOptional,
            (Direction::Response, Side::Old) => Kind::ResponseMediaTypeRemoved,
            (Direction::Response, _) => Kind::ResponseMediaTypeAdded,
        };
        let text = added_or_removed(side, only.required);
        self.remark(&site, Finding::one_sided(kind, text, side, at[side], owner.at[side.other()]));
    }

    pub(super) fn responses(
        &mut self,
        owner: &Site,
        operations: [&Operation; 2],
        direction: Direction,
    ) {
        let all = operations.map(|operation| &operation.responses[..]);
        // An operation that lists no 2xx status succeeds by redirecting, or by switching protocols.
        let had_2xx = all[Side::Old].iter().any(|response| response.status.starts_with('2'));
        let is_success = |status: &str| {
            status.starts_with('2')
                || (!had_2xx && status.starts_with(['1', '3']) && status != "304")
        };
        for pair in Matching::of(all).by(|response| [&response.status]).all() {
            let label = format!("{} response", pair.first().status);
            let (side, only) = match pair {
                Match::Both(responses) => {
                    self.response(owner, &label, responses, direction);
                    continue;
                }
                Match::Only(side, only) => (side, only),
            };
            // A code that only one side lists may fall under the other's range or default.
            let others = all[side.other()];
            let status = &only.status;
            let range = others.iter().find(|other| is_in_range(status, &other.status));
            // `default` normally stands for errors. But if the old document lists no success, its
            // clients expect a success to look like `default` too.
            let old_lists_no_success =
                side == Side::New && !others.iter().any(|other| is_success(&other.status));
            let fallback = if old_lists_no_success || !is_success(status) {
                others.iter().find(|other| other.status == "default")
            } else {
                None
            };
            if let Some(other) = range.or(fallback) {
                self.response(owner, &label, side.pair(only, other), direction);
            }
            // `200` that became `2XX`, or the reverse, is still a success that the API may give.
            let is_kept =
                range.is_some() || others.iter().any(|other| is_in_range(&other.status, status));
            let topic = match side {
                Side::New => Kind::StatusCodeAdded.into(),
                Side::Old if is_success(status) && !is_kept => {
                    Topic::Either(Kind::StatusCodeRemoved, Kind::SuccessStatusRemoved)
                }
                Side::Old => Kind::StatusCodeRemoved.into(),
            };
            let finding = Finding::one_sided(
                topic,
                only_on(side),
                side,
                Some(only.listed_at),
                owner.at[side.other()],
            );
            self.remark(&owner.part(&label, Role::body(direction), owner.at), finding);
        }
    }

    fn response(
        &mut self,
        owner: &Site,
        label: &str,
        responses: [&Response; 2],
        direction: Direction,
    ) {
        let at = responses.map(|response| Some(response.origin));
        let site = owner.part(label, Role::body(direction), at);
        let headers = responses.map(|response| &response.headers[..]);
        for pair in Matching::of(headers).by(|header| [wire_name(header)]).all() {
            self.parameter(&site, "header", &pair, direction);
        }
        self.unread(&site, responses.map(|response| &response.unread[..]));
        self.content(&site, responses.map(|response| &response.content[..]));
    }

    fn content(&mut self, site: &Site, all: [&[Content]; 2]) {
        let direction = site.role.direction();
        // A finding names its media type only where the types differ in their schemas.
        let names_media_type = has_several_schemas(all[0]) || has_several_schemas(all[1]);
        let matching = Matching::of(all).by(|media| [&media.media_type]);
        for pair in matching.all() {
            let (side, only) = match pair {
                Match::Both(content) => {
                    self.media(site, content, names_media_type);
                    continue;
                }
                Match::Only(side, only) => (side, only),
            };
            let others = all[side.other()];
            let wider = others.iter().filter(|other| covers(&other.media_type, &only.media_type));
            // The longest range is taken as the most specific: `image/*` comes before `*/*`.
            if let Some(wider) = wider.max_by_key(|other| other.media_type.len()) {
                self.media(site, side.pair(only, wider), names_media_type);
                continue;
            }
            // A client that accepted a range, such as `image/*`, also accepts `image/png`.
            let has_narrower =
                others.iter().any(|other| covers(&only.media_type, &other.media_type));
            let kind = match (direction, side) {
                (Direction::Response, Side::Old) if has_narrower => continue,
                (Direction::Request, Side::Old) => Kind::RequestMediaTypeRemoved,
                (Direction::Request, Side::New) => Kind::RequestMediaTypeAdded,
                (Direction::Response, Side::Old) => Kind::ResponseMediaTypeRemoved,
                (Direction::Response, Side::New) => Kind::ResponseMediaTypeAdded,
            };
            let verb = if side == Side::Old { "is no longer" } else { "may now be" };
            let text = format!("{verb} `{}`", only.media_type);
            self.remark(
                site,
                Finding::one_sided(kind, text, side, Some(only.origin), site.at[side.other()]),
            );
        }
    }

    fn media(&mut self, owner: &Site, content: [&Content; 2], names_media_type: bool) {
        let [old, new] = content;
        let label =
            if names_media_type { format!("(`{}`)", old.media_type) } else { String::new() };
        let site = owner.part(&label, owner.role, content.map(|media| Some(media.origin)));
        if old.encodings != new.encodings {
            self.encodings(&site, content);
        }
        let is_form = old.media_type == "application/x-www-form-urlencoded"
            && old.encodings.iter().chain(&new.encodings).all(|(_, style)| is_flat(style));
        let notation = if is_form { Notation::Text } else { Notation::Json };
        let markup = if content.iter().any(|media| is_xml(&media.media_type)) {
            Markup::Xml
        } else if content.iter().all(|media| media.is_assumed || media.media_type.ends_with('*')) {
            Markup::Unknown
        } else {
            Markup::None
        };
        self.unread(&site, [&old.unread, &new.unread]);
        self.extras(&site, [old.schema, new.schema], markup);
        self.schemas(site, [old.schema, new.schema], notation);
    }

    /// Compares how each field of a form is written, for the fields that both sides have.
    fn encodings(&mut self, site: &Site, content: [&Content; 2]) {
        let [old, new] = content;
        let direction = site.role.direction();
        let sets = &mut self.graph(direction).sets;
        let shapes = Side::BOTH.map(|side| sets.shape(sets.term(side, content[side].schema)));
        for (name, style) in old.encodings.iter().chain(&new.encodings) {
            let fields = shapes.each_ref().map(|shape| {
                shape.cases().find_map(|case| case.properties.get_key_value(name.as_str()))
            });
            let [Some((name, field)), Some(_)] = fields else { continue };
            let styles = content.map(|media| {
                let (_, style) = media.encodings.iter().find(|(field, _)| **field == **name)?;
                Some(style)
            });
            // A part's media type that is left unsaid follows from its schema, and is not known
            // here.
            if styles.contains(&None) && matches!(style, Style::Media(_)) {
                continue;
            }
            let default = Style::Named { name: "form".into(), explode: true };
            let styles = styles.map(|style| style.unwrap_or(&default));
            if let Some(text) = self.restyled(styles, field.term, direction) {
                let finding = Finding::new(Kind::ParameterStyleChanged, text, site.at);
                self.remark(site, finding.about(name));
            }
        }
    }
}

/// Most operations keep their parameters as they are, and are spared a look inside each.
fn may_be_regrouped(sets: &Sets<'_>, [old, new]: [&[Parameter]; 2]) -> bool {
    let is_kept = |(old, new): (&Parameter, &Parameter)| {
        old.name == new.name
            && sets.same(sets.term(Side::Old, old.schema), sets.term(Side::New, new.schema))
    };
    old.len() != new.len() || !old.iter().zip(new).all(is_kept)
}

fn added_or_removed(side: Side, is_required: bool) -> &'static str {
    if side == Side::New && is_required { "was added, and is required" } else { only_on(side) }
}

/// Whether the media types in `content` have different schemas. One that allows anything does not
/// count.
fn has_several_schemas(content: &[Content]) -> bool {
    let mut schemas = content.iter().map(|media| media.schema).filter(|id| *id != SchemaId::ANY);
    let Some(first) = schemas.next() else { return false };
    schemas.any(|other| other != first)
}

fn wire_name(parameter: &Parameter) -> String {
    match parameter.place {
        Place::Header => parameter.name.to_ascii_lowercase(),
        _ => parameter.name.clone(),
    }
}

/// Whether a style writes values as bare text, with no sign of their type.
fn is_flat(style: &Style) -> bool {
    matches!(style, Style::Named { name, .. } if name != "deepObject")
}

/// The name and `explode` flag of a style, reduced to what affects a value of one type. Two styles
/// with the same spelling write such a value alike.
fn spelling(style: &Style, ty: Type) -> (&str, bool) {
    match (style, ty) {
        (Style::Media(media_type), _) => (media_type, false),
        (Style::Named { name, explode }, _) => match (name.as_str(), ty) {
            // `explode` makes no difference to these.
            ("deepObject", Type::Array | Type::Object) | ("simple", Type::Array) => (name, false),
            // Exploded, each item is a pair of its own, and the delimiter is never written.
            ("spaceDelimited" | "pipeDelimited", Type::Array | Type::Object) if *explode => {
                ("form", true)
            }
            (_, Type::Array | Type::Object) => (name, *explode),
            // Only these two put a prefix before a single value.
            ("label" | "matrix", _) => (name, false),
            _ => ("bare", false),
        },
    }
}

fn is_xml(media_type: &str) -> bool {
    let essence = media_type.split(';').next().unwrap_or_default();
    essence.ends_with("/xml") || essence.ends_with("+xml")
}

fn is_in_range(status: &str, range: &str) -> bool {
    range.strip_suffix("XX").is_some_and(|class| status != range && status.starts_with(class))
}

/// Whether `range`, such as `image/*`, takes in `media_type`. The parameters of `media_type` are
/// ignored, so `text/html` takes in `text/html; charset=utf-8`.
fn covers(range: &str, media_type: &str) -> bool {
    let essence = media_type.split(';').next().unwrap_or_default();
    match range.split_once('*') {
        Some(("", _)) => true,
        Some((start, end)) => essence.starts_with(start) && essence.ends_with(end),
        None => range == essence,
    }
}
