//! Comparing two sets: which types, listed values and alternatives each has that the other lacks.

use std::rc::Rc;

use indexmap::IndexSet;
use qarail_rules::Kind;
use serde_json::Value;

use super::finding::{Facet, Finding, Surplus, listing, quoted_value};
use super::pairs::{Comparison, Notation, Pair, Step};
use super::tags::Cut;
use crate::model::Direction;
use crate::model::schema::{Name, Type, Values};
use crate::sets::{Alternative, Answer, Case, Demand, Reading, Rule, Shape, Side, Term};

/// Two sets under comparison.
pub(super) struct Operands {
    pub(super) terms: [Term; 2],
    pub(super) shapes: [Rc<Shape>; 2],
}

/// What one side allows and the other does not, gathered into one change.
#[derive(Default)]
struct Gap {
    labels: Vec<String>,
    surplus: Option<Surplus>,
    /// Whether more than listed values are involved.
    has_types: bool,
    has_alternatives: bool,
}

impl Comparison<'_, '_> {
    pub(super) fn sets(&mut self, terms: [Term; 2]) {
        let operands = Operands { terms, shapes: terms.map(|term| self.graph.sets.shape(term)) };
        let [old, new] = &operands.shapes;
        let is_wrapped = Side::BOTH.map(|side| self.unwrap_list(side, &operands));
        let mut gaps = [Gap::default(), Gap::default()];
        // Fields that were documented in a response are missed even if anything may now come.
        let is_request = self.graph.direction == Direction::Request;
        let looks_inside = !(old.is_anything() || (new.is_anything() && is_request));
        let mut owners = IndexSet::from([[old.discriminated_by, new.discriminated_by]]);
        let mut moved_tags = Values::default();
        for ty in [Type::Number, Type::String, Type::Array, Type::Object] {
            let paired = self.pair_up(ty, &operands);
            let Cut { pairs, unpaired, moved } = self.cut(paired, &operands);
            moved_tags.extend(moved);
            self.overlaps.pair(pairs.iter().map(|(pair, _)| pair.map(|it| it.branch)));
            if ty == Type::Object && looks_inside {
                let alternatives: Vec<_> = pairs.iter().map(|(pair, _)| *pair).collect();
                self.lone_discriminators(&alternatives, &operands);
            }
            for (pair, cases) in pairs {
                if self.graph.sets.is_stopped() {
                    return;
                }
                if looks_inside {
                    self.alternatives(pair, cases, &operands);
                    let owner = |side: Side| self.inner_owner(pair[side], &operands.shapes[side]);
                    owners.insert(Side::BOTH.map(owner));
                } else {
                    for side in Side::BOTH {
                        self.unpaired(side, pair[side], &operands, &mut gaps[side]);
                    }
                }
            }
            for (side, alternative) in unpaired {
                if self.graph.sets.is_stopped() {
                    return;
                }
                if !is_wrapped[side] || matches!(ty, Type::Array | Type::Object) {
                    self.unpaired(side, &alternative, &operands, &mut gaps[side]);
                }
            }
        }
        for side in Side::BOTH {
            if !is_wrapped[side] {
                self.listed_values(side, &operands, &mut gaps[side]);
            }
        }
        // A schema with `properties` and a `type` other than `object` has a mistake in one of the
        // two. There is no telling which, so both are compared.
        if let (Some(old), Some(new)) = (&old.stray_object, &new.stray_object) {
            self.link(Step::Stay, Pair::Cases([old, new].map(Rc::clone)), [true; 2]);
        }
        self.report(gaps, &operands);
        for owners in owners {
            self.discriminators(owners, terms, &moved_tags);
        }
        self.annotations(&operands);
    }

    /// As text, a lone value is also a list of one. If `side` has scalars where the other side has
    /// a list, compares them with the list's items and returns true.
    fn unwrap_list(&mut self, side: Side, Operands { terms, shapes }: &Operands) -> bool {
        if self.notation != Notation::Text {
            return false;
        }
        let own = &shapes[side];
        let other = &shapes[side.other()];
        let mut lists = other.cases().filter(|case| case.ty != Type::Null);
        let (Some(list), None) = (lists.next(), lists.next()) else { return false };
        let is_scalar = !own.has(Type::Array) && !own.has(Type::Object);
        let only_sized = list.limits().count() == list.rules.len() && list.values.is_none();
        let (min, max) = list.sizes();
        if list.ty != Type::Array || !is_scalar || !only_sized || !(min..=max).contains(&1) {
            return false;
        }
        let mut scalars = terms[side];
        if other.has(Type::Null) {
            let null = self.graph.sets.exactly(Value::Null);
            let not_null = self.graph.sets.not(null);
            scalars = self.graph.sets.and(scalars, not_null);
        }
        self.link(Step::Stay, Pair::Sets(side.pair(scalars, list.item(0))), side.pair(true, false));
        true
    }

    /// An alternative that has no counterpart, though the other side may cover it all the same.
    fn unpaired(
        &mut self,
        side: Side,
        alternative: &Alternative,
        operands: &Operands,
        gap: &mut Gap,
    ) {
        let case = &alternative.case;
        let other = &operands.shapes[side.other()];
        if self.passes_as_text(case.ty, other) || self.has_twin(alternative, other) {
            return;
        }
        let sure = Surplus::sure(case, Demand::Within(Term::ANY));
        let has_rivals = self.has_rivals(side, case, other, None);
        let mut answer = self.search_outside(side, case, operands);
        // What was found may be a value that its own `oneOf` refuses.
        if answer != Answer::Empty && case.has_exclusions() {
            let anything = Demand::Within(Term::ANY);
            let outside = operands.terms[side.other()];
            if self.graph.sets.search(case, &anything, outside, Reading::Exact) == Answer::Empty {
                answer = Answer::Empty;
            }
        }
        let surplus = match answer {
            Answer::Found(_) => sure,
            Answer::Unknown if has_rivals => Surplus::UNSURE,
            Answer::Unknown => sure,
            Answer::Empty if other.is_anything() => return,
            Answer::Empty if !other.has(case.ty) && self.graph.sets.is_contradictory(case) => {
                Surplus::UNSURE
            }
            // Its values still pass, but only because another alternative ignores its fields.
            Answer::Empty => {
                let Some(name) = own_field(case, other) else { return };
                if side == Side::New && self.graph.direction == Direction::Response {
                    let at = case.properties[name].declared_at;
                    let kind = Kind::ResponseFieldAdded;
                    let finding = Finding::one_sided(kind, "was added", side, at, other.origin);
                    self.findings.push(finding.about(name));
                    return;
                }
                Surplus { is_sure: true, lead: None }
            }
        };
        surplus.add_to(&mut gap.surplus);
        let only_lists =
            other.has(case.ty) && other.cases_of(case.ty).all(|rival| rival.is_listed());
        gap.has_types |= !only_lists;
        gap.has_alternatives |= other.has(case.ty);
        let label = if only_lists {
            format!("unlisted {}s", type_name(case))
        } else if let Some(name) = self.name_of(alternative) {
            format!("`{name}`")
        } else if other.has(case.ty) {
            describe_alternative(case)
        } else {
            type_name(case).into()
        };
        gap.labels.push(label);
    }

    /// A value of `case` that the other side refuses.
    pub(super) fn search_outside(
        &mut self,
        side: Side,
        case: &Case,
        operands: &Operands,
    ) -> Answer {
        let anything = Demand::Within(Term::ANY);
        let other = operands.terms[side.other()];
        // A condition may speak of properties that are declared nowhere else.
        let mut others = operands.shapes[side.other()].cases_of(case.ty);
        let is_conditional = case.is_conditional || others.any(|rival| rival.is_conditional);
        let case = Case { is_conditional, ..case.clone() };
        self.graph.sets.search(&case, &anything, other, Reading::Intended(side))
    }

    fn listed_values(&mut self, side: Side, operands: &Operands, gap: &mut Gap) {
        let own = &operands.shapes[side];
        let other = &operands.shapes[side.other()];
        let own_term = operands.terms[side];
        let other_term = operands.terms[side.other()];
        let mut labels = Vec::new();
        let listed = own
            .cases()
            .flat_map(|case| case.listed().into_iter().flatten().map(move |value| (case, value)));
        for (case, value) in listed {
            // An upgrade to 3.1 turns `nullable` into a list of types, and leaves the `enum` alone.
            if value.is_null() && own.disputes_null && other.disputes_null {
                continue;
            }
            let is_sure = match self.is_accepted(other_term, value) {
                Some(true) => continue,
                Some(false) => true,
                None => false,
            };
            if self.graph.sets.holds(own_term, value, Reading::Exact) == Some(false) {
                continue;
            }
            let demand = Demand::Within(self.graph.sets.exactly(value.clone()));
            let surplus = Surplus { is_sure, ..Surplus::sure(case, demand) };
            let is_received = side == Side::New && self.graph.direction == Direction::Response;
            if value.is_null() && is_received && !own.is_anything() {
                let finding = Finding::one_sided(
                    Facet::Null,
                    "may now be null",
                    side,
                    case.origin,
                    other.origin,
                );
                self.findings.push(finding.with(side, surplus));
                continue;
            }
            surplus.add_to(&mut gap.surplus);
            gap.has_types |= !other.has(case.ty) && (case.values.is_none() || !value.is_null());
            let is_whole_type = case.values.is_none() && !other.has(case.ty);
            labels.push(if is_whole_type { case.ty.to_string() } else { quoted_value(value) });
        }
        labels.sort();
        gap.labels.sort();
        gap.labels.extend(labels);
        gap.labels.dedup();
    }

    /// Whether `term` holds the value, or another that is written alike. `None` if that is unknown.
    fn is_accepted(&mut self, term: Term, value: &Value) -> Option<bool> {
        let verdict = self.graph.sets.holds(term, value, Reading::Exact);
        if verdict != Some(true)
            && let Some(respelt) = self.notation.respelt(value)
            && self.graph.sets.holds(term, &respelt, Reading::Exact) == Some(true)
        {
            return Some(true);
        }
        verdict
    }

    fn passes_as_text(&self, ty: Type, other: &Shape) -> bool {
        self.notation == Notation::Text && ty == Type::Number && other.has_all(Type::String)
    }

    fn report(&mut self, gaps: [Gap; 2], Operands { shapes, .. }: &Operands) {
        let [lost, gained] = &gaps;
        let [before, after] = shapes.each_ref().map(|shape| describe(shape));
        let has_types = lost.has_types || gained.has_types;
        let has_alternatives = lost.has_alternatives || gained.has_alternatives;
        let is_retyped = has_types
            && !has_alternatives
            && before != after
            && self.type_names_suffice(&gaps, shapes);
        let text = match (&lost.labels[..], &gained.labels[..]) {
            ([], []) => return,
            _ if is_retyped => format!("changed from {before} to {after}"),
            (lost, []) => format!("no longer allows {}", listing(lost)),
            ([], gained) => format!("now allows {}", listing(gained)),
            (lost, gained) => {
                format!("no longer allows {}, and now allows {}", listing(lost), listing(gained))
            }
        };
        let facet = if has_types { Facet::Type } else { Facet::Enum };
        let finding = Finding::new(facet, text, shapes.each_ref().map(|shape| shape.origin));
        self.findings.push(Finding { surplus: gaps.map(|gap| gap.surplus), ..finding });
    }

    /// Whether naming the types before and after leaves out no listed value that came or went.
    fn type_names_suffice(&self, gaps: &[Gap; 2], shapes: &[Rc<Shape>; 2]) -> bool {
        let is_shared_list =
            |ty| shapes.iter().all(|shape| shape.cases_of(ty).any(|case| case.values.is_some()));
        !Type::ALL.into_iter().any(is_shared_list) || gaps.iter().all(|gap| gap.labels.len() <= 1)
    }

    fn annotations(&mut self, Operands { shapes, .. }: &Operands) {
        let [old, new] = shapes;
        if old.deprecated_at.is_none() && new.deprecated_at.is_some() {
            let finding = Finding::one_sided(
                Kind::FieldDeprecated,
                "is now deprecated",
                Side::New,
                new.deprecated_at,
                old.origin,
            );
            self.findings.push(finding);
        }
        let defaults =
            [old, new].map(|shape| shape.default.as_ref().filter(|(value, _)| !value.is_null()));
        let values = defaults.map(|default| default.map(|(value, _)| value));
        if self.graph.direction == Direction::Request && values[Side::Old] != values[Side::New] {
            let [before, after] = values.map(|value| value.map_or("none".into(), quoted_value));
            let at = Side::BOTH
                .map(|side| defaults[side].map(|(_, origin)| *origin).or(shapes[side].origin));
            let text = format!("changed its default from {before} to {after}");
            self.findings.push(Finding::new(Kind::DefaultChanged, text, at));
        }
        if old.is_approximate || new.is_approximate {
            let text =
                "changed under `unevaluatedProperties`, `unevaluatedItems` or a very large `oneOf`";
            self.findings.push(Finding::new(Kind::Undecided, text, [old.origin, new.origin]));
        }
    }
}

/// A property that `case` declares and no case of `other` does.
fn own_field<'c>(case: &'c Case, other: &Shape) -> Option<&'c Name> {
    case.properties
        .iter()
        .filter(|(_, property)| property.is_declared())
        .map(|(name, _)| name)
        .find(|name| other.cases().all(|rival| !rival.properties.contains_key(*name)))
}

pub(super) fn type_name(case: &Case) -> &'static str {
    if case.rules().any(|rule| matches!(rule, Rule::Integer)) {
        "integer"
    } else {
        case.ty.as_str()
    }
}

/// The types of a set, such as "string or null".
pub(super) fn describe(shape: &Shape) -> String {
    // The flag sorts null last.
    let mut types: Vec<_> =
        shape.cases().map(|case| (case.ty == Type::Null, type_name(case))).collect();
    types.sort_unstable();
    types.dedup();
    if types.is_empty() {
        "no value".into()
    } else if Type::ALL.into_iter().all(|ty| shape.has(ty)) {
        "any type".into()
    } else {
        types.into_iter().map(|(_, name)| name).collect::<Vec<_>>().join(" or ")
    }
}

fn describe_alternative(case: &Case) -> String {
    let mut names: Vec<_> = case.properties.iter().collect();
    names.sort_by_key(|(_, property)| !property.is_required());
    let names = names.into_iter().map(|(name, _)| format!("`{name}`"));
    let limits = case
        .limits()
        .map(|limit| limit.spelling())
        .map(|(key, value)| format!("`{key}` {}", quoted_value(&value)));
    match &names.chain(limits).take(3).collect::<Vec<_>>()[..] {
        [] => format!("another kind of {}", type_name(case)),
        traits => format!("the {} with {}", type_name(case), traits.join(", ")),
    }
}
