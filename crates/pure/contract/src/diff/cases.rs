//! Comparing two cases of one type: their constraints, items and properties.

use std::collections::BTreeMap;
use std::rc::Rc;

use qarail_rules::Kind;
use rustc_hash::FxHashSet;

use super::finding::{Facet, Finding, Lead, Surplus, Topic, only_on, quoted_value, sender};
use super::pairs::{Comparison, Step};
use super::values::{describe, type_name};
use crate::model::schema::{Limit, Name, Type};
use crate::model::{Direction, Origin};
use crate::sets::{Answer, Case, Demand, Property, Rule, Side, Term};

type Cases = [Rc<Case>; 2];
/// For each side, the rules of one family that only it has.
type Unshared<'c> = [Vec<&'c (Rule, Origin)>; 2];

impl Comparison<'_, '_> {
    pub(super) fn cases(&mut self, cases: &Cases) {
        self.rules(cases);
        match cases[Side::Old].ty {
            Type::Array => self.items(cases),
            Type::Object => {
                self.properties(cases);
                self.other_properties(cases);
            }
            _ => {}
        }
    }

    /// All plain limits make one change, so that a range that moved is not two. Other rules make one each.
    fn rules(&mut self, cases: &Cases) {
        let mut families = BTreeMap::<Option<&str>, Unshared<'_>>::new();
        let mut contents = [None; 2];
        for side in Side::BOTH {
            for entry @ (rule, _) in &cases[side].rules {
                let family = match rule {
                    Rule::ContentSchema(term) => {
                        contents[side] = Some(*term);
                        continue;
                    }
                    _ if self.graph.sets.has_rule(&cases[side.other()], rule) => continue,
                    Rule::Limit(_) | Rule::Integer => None,
                    Rule::Contains { .. } => Some("`contains`"),
                    Rule::PropertyNames(_) => Some("`propertyNames`"),
                    Rule::Condition { label, .. } => Some(&**label),
                    _ => continue,
                };
                families.entry(family).or_default()[side].push(entry);
            }
        }
        for (family, unshared) in families {
            self.family(family, &unshared, cases);
        }
        self.descend(Step::Content, contents.map(|term| term.unwrap_or(Term::ANY)));
    }

    fn family(&mut self, label: Option<&str>, unshared: &Unshared<'_>, cases: &Cases) {
        let mut surplus = [None, None];
        for side in Side::BOTH {
            for (rule, _) in &unshared[side.other()] {
                // A new bound or format counts as a change even where no example can be made, as
                // for a format that nothing can check. For other rules that would be a guess.
                let is_plain = label.is_none() && !matches!(rule, Rule::Limit(Limit::Pattern(_)));
                let found = match self.graph.sets.search_against(&cases[side], rule) {
                    // A schema that allows nothing is a mistake, and proves nothing about clients.
                    (Answer::Empty, _) if self.graph.sets.is_contradictory(&cases[side]) => {
                        Surplus::UNSURE
                    }
                    (Answer::Empty, _) => continue,
                    (_, Some(demand)) => Surplus::sure(&cases[side], demand),
                    (_, None) => Surplus { is_sure: is_plain, lead: None },
                };
                found.add_to(&mut surplus[side]);
            }
        }
        if surplus.iter().all(Option::is_none) {
            return;
        }
        let blamed = unshared.each_ref().map(|rules| !rules.is_empty());
        let [before, after] = cases.each_ref().map(|case| type_name(case));
        let (facet, text) = match (label, blamed) {
            (Some(label), [true, true]) => (Facet::Constraint, format!("changed its {label}")),
            (Some(label), [true, _]) => (Facet::Constraint, format!("no longer has {label}")),
            (Some(label), _) => (Facet::Constraint, format!("now has {label}")),
            (None, _) if before == after => {
                (Facet::Constraint, limit_changes(unshared).join(", and "))
            }
            (None, _) => {
                let retyped = [format!("changed from {before} to {after}")];
                (Facet::Type, [&retyped[..], &limit_changes(unshared)].concat().join(", and "))
            }
        };
        let at = Side::BOTH
            .map(|side| unshared[side].first().map(|(_, origin)| *origin).or(cases[side].origin));
        self.findings.push(Finding { surplus, blamed, ..Finding::new(facet, text, at) });
    }

    fn items(&mut self, cases: &Cases) {
        let last = cases.iter().map(|case| case.prefix.len()).max().unwrap_or(0);
        let room = cases.iter().map(|case| case.sizes().1).min().unwrap_or(0);
        for position in (0..=last).take_while(|position| (*position as u64) < room) {
            let terms = cases.each_ref().map(|case| case.item(position));
            self.descend(Step::Item { position, is_last: position == last }, terms);
        }
    }

    fn properties(&mut self, cases: &Cases) {
        let [old, new] = cases;
        let added = new.properties.keys().filter(|name| !old.properties.contains_key(*name));
        let mut one_sided = [Vec::new(), Vec::new()];
        for name in old.properties.keys().chain(added) {
            let properties = cases.each_ref().map(|case| self.graph.sets.property(case, name));
            let is_declared = properties.map(|property| property.is_declared());
            let is_required = properties.map(|property| property.is_required());
            match Side::BOTH.map(|side| is_declared[side] || is_required[side]) {
                [false, false] => {}
                [true, false] if is_declared[Side::Old] => {
                    one_sided[Side::Old].push((name, properties))
                }
                [false, true] if is_declared[Side::New] => {
                    one_sided[Side::New].push((name, properties))
                }
                _ => self.shared_property(name, properties, cases),
            }
        }
        if self.graph.direction == Direction::Response {
            self.renames(&mut one_sided, cases);
        }
        for side in Side::BOTH {
            for (name, properties) in &one_sided[side] {
                self.one_sided_property(side, name, *properties, cases);
            }
        }
    }

    fn shared_property(&mut self, name: &Name, properties: [Property; 2], cases: &Cases) {
        for side in Side::BOTH {
            let own = properties[side];
            let other = properties[side.other()];
            if own.is_required() && !other.is_required() {
                let lead = Lead {
                    case: Rc::clone(&cases[side.other()]),
                    demand: Demand::Lacks(name.clone()),
                };
                let at =
                    side.pair(own.required_at, other.declared_at.or(cases[side.other()].origin));
                let finding = Finding::presence(side, at, Some(lead)).about(name);
                self.findings.push(Finding { blamed: side.pair(true, false), ..finding });
            }
        }
        self.descend(Step::Property(name.clone()), properties.map(|property| property.term));
    }

    /// A property that only `side` declares for this direction.
    fn one_sided_property(
        &mut self,
        side: Side,
        name: &Name,
        properties: [Property; 2],
        cases: &Cases,
    ) {
        let own = properties[side];
        let other = properties[side.other()];
        let is_refused = self.graph.sets.same(other.term, Term::NEVER);
        let is_mapped =
            !is_refused && !other.is_hidden && !self.graph.sets.same(other.term, Term::ANY);
        let direction = self.graph.direction;
        let is_required = own.is_required();
        let topic = match (direction, side) {
            (Direction::Request, Side::Old) => Kind::RequestFieldRemoved.into(),
            (Direction::Request, Side::New) if is_required => {
                Kind::RequestFieldAddedRequired.into()
            }
            (Direction::Request, Side::New) => Kind::RequestFieldAddedOptional.into(),
            (Direction::Response, Side::Old) if other.is_hidden && !is_required => {
                Kind::ResponseFieldWithheld.into()
            }
            (Direction::Response, Side::Old) => Kind::ResponseFieldRemoved.into(),
            (Direction::Response, Side::New) if is_refused => {
                Topic::Either(Kind::ResponseFieldAdded, Kind::ResponseConstraintWidened)
            }
            (Direction::Response, Side::New) => Kind::ResponseFieldAdded.into(),
        };
        let mark = if direction == Direction::Request { "read-only" } else { "write-only" };
        let mut text = match side {
            Side::Old if other.is_hidden => format!("is now {mark}"),
            Side::New if other.is_hidden => format!("is no longer {mark}"),
            Side::New if is_refused && direction == Direction::Response => {
                "was added to a closed object".into()
            }
            _ => only_on(side).into(),
        };
        if is_required && side == Side::New {
            text += ", and is required";
        }

        // A witness is something that the sender may send.
        let sender = sender(direction);
        let demand = if sender == side {
            if is_refused { Some(Demand::Has(name.clone(), Term::ANY)) } else { None }
        } else if is_required {
            Some(Demand::Lacks(name.clone()))
        } else {
            Some(Demand::Has(name.clone(), self.graph.sets.not(own.term)))
        };
        let container = other.declared_at.or(cases[side.other()].origin);
        let mut finding =
            Finding::one_sided(topic, text, side, own.declared_at, container).about(name);
        finding.surplus[sender] = demand.map(|demand| Surplus::sure(&cases[sender], demand));
        self.findings.push(finding);
        // It was one key of a map before, so values may already travel under its name.
        if is_mapped && side == Side::New {
            self.descend(Step::Property(name.clone()), properties.map(|property| property.term));
        }
    }

    /// Reports a removed and an added property as one rename, if no other has the same type.
    fn renames(&mut self, one_sided: &mut [Vec<(&Name, [Property; 2])>; 2], cases: &Cases) {
        if one_sided.iter().any(Vec::is_empty) {
            return;
        }
        let mut alike = BTreeMap::<_, [Vec<_>; 2]>::new();
        for side in Side::BOTH {
            for (name, properties) in &one_sided[side] {
                if properties[side.other()].is_hidden {
                    continue;
                }
                let own = properties[side];
                let shape = self.graph.sets.shape(own.term);
                // Objects, arrays and enums must also have the same content to count as renamed.
                let is_plain =
                    shape.cases().all(|case| case.values.is_none() && case.ty < Type::Array);
                let content = if is_plain { None } else { Some(self.graph.sets.digest(own.term)) };
                let key = (describe(&shape), own.is_required(), content);
                alike.entry(key).or_default()[side].push((*name, own));
            }
        }
        let mut renamed = FxHashSet::default();
        for candidates in alike.values() {
            let [[(old_name, old)], [(new_name, new)]] = candidates.each_ref().map(Vec::as_slice)
            else {
                continue;
            };
            let demand = if old.is_required() {
                Demand::Lacks(Name::clone(old_name))
            } else {
                Demand::Has(Name::clone(old_name), self.graph.sets.not(old.term))
            };
            let text = format!("seems to have been renamed to `{new_name}`");
            let finding =
                Finding::new(Kind::ResponseFieldRenamed, text, [old.declared_at, new.declared_at]);
            self.findings.push(
                finding.about(old_name).with(Side::New, Surplus::sure(&cases[Side::New], demand)),
            );
            renamed.extend([*old_name, *new_name]);
        }
        for properties in one_sided {
            properties.retain(|(name, _)| !renamed.contains(name));
        }
    }

    /// Compares `additionalProperties` and `patternProperties`, by trying one property name from
    /// each class of names that they treat alike.
    fn other_properties(&mut self, cases: &Cases) {
        let sets = &mut self.graph.sets;
        let is_shared = |side: Side| {
            cases[side].others.iter().all(|others| sets.has_others(&cases[side.other()], others))
        };
        if Side::BOTH.into_iter().all(is_shared) {
            return;
        }
        let at = cases
            .each_ref()
            .map(|case| case.others.first().map(|others| others.origin).or(case.origin));
        let blamed = cases.each_ref().map(|case| !case.others.is_empty());
        let (names, is_complete) = sets.other_names(&cases[Side::Old], &cases[Side::New]);
        if !is_complete {
            let text = "changed its `patternProperties`";
            self.findings.push(Finding { blamed, ..Finding::new(Kind::Undecided, text, at) });
        }
        for name in names {
            let terms = cases.each_ref().map(|case| self.graph.sets.member(case, &name));
            let (side, text) = match terms.map(|term| self.graph.sets.same(term, Term::NEVER)) {
                [false, true] => (Side::Old, "no longer allows properties that it does not name"),
                [true, false] => (Side::New, "now allows properties that it does not name"),
                _ => {
                    self.descend(Step::Other(name), terms);
                    continue;
                }
            };
            let surplus = Surplus::sure(&cases[side], Demand::Has(name, Term::ANY));
            self.findings.push(Finding {
                blamed,
                ..Finding::new(Facet::Constraint, text, at).with(side, surplus)
            });
        }
    }
}

/// What became of each limit, such as "changed `maximum` from `30` to `14`".
fn limit_changes(unshared: &Unshared<'_>) -> Vec<String> {
    let mut values = BTreeMap::<_, [Option<String>; 2]>::new();
    for side in Side::BOTH {
        for (rule, _) in &unshared[side] {
            if let Rule::Limit(limit) = rule {
                let (keyword, value) = limit.spelling();
                let shown = match value.as_str() {
                    Some(text) => format!("`{text}`"),
                    None => quoted_value(&value),
                };
                values.entry(keyword).or_default()[side] = Some(shown);
            }
        }
    }
    let changes = values.into_iter().map(|(keyword, values)| match values {
        [Some(old), Some(new)] => format!("changed `{keyword}` from {old} to {new}"),
        [Some(old), None] => format!("no longer has `{keyword}` {old}"),
        [None, new] => format!("now has `{keyword}` {}", new.unwrap_or_default()),
    });
    changes.collect()
}
