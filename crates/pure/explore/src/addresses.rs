//! Filling in a path: from the left, starting with the longest part of it that has worked.

use std::collections::HashMap;

use qarail_contract::outline::Form;
use serde_json::Value;

use crate::Server;
use crate::draft::{CallerId, Draft, Owner, PathValue};
use crate::endpoint::{Endpoint, Placeholder, Purpose};
use crate::explorer::Explorer;
use crate::things::{Candidate, Need, ThingId};
use crate::values::is_address;

const MAX_PER_SHAPE: usize = 16;

/// The starts of paths that have worked, by their shape. The explorer's own come first.
#[derive(Debug, Default)]
pub(crate) struct Addresses(HashMap<String, Vec<Address>>);

#[derive(Debug, Clone)]
pub(crate) struct Address {
    pub(crate) path: Vec<PathValue>,
    /// The caller for whom it worked.
    pub(crate) caller: CallerId,
}

impl Address {
    pub(crate) fn is_own(&self) -> bool {
        self.path.iter().any(|value| value.owner == Owner::Explorer)
    }
}

impl Addresses {
    /// Remembers each start of the path of `draft`, which has worked.
    pub(crate) fn learn(&mut self, endpoint: &Endpoint<'_>, draft: &Draft) {
        for (index, placeholder) in endpoint.placeholders.iter().enumerate() {
            let address = Address { path: draft.path[..=index].to_vec(), caller: draft.caller };
            let known = self.0.entry(placeholder.shape.clone()).or_default();
            if !placeholder.is_part_of_next && known.iter().all(|other| other.path != address.path)
            {
                known.push(address);
                known.sort_by_key(|address| !address.is_own());
                // What was there before is kept too, since it has the most varied data.
                if known.len() > MAX_PER_SHAPE {
                    let own = known.iter().filter(|address| address.is_own()).count();
                    known.remove(if own > MAX_PER_SHAPE - 2 { own - 1 } else { known.len() - 1 });
                }
            }
        }
    }

    /// Gives the address in `draft` the place of the one in `over`, if that is a better place.
    pub(crate) fn prefer(&mut self, endpoint: &Endpoint<'_>, draft: &Draft, over: &Draft) {
        let Some(last) = endpoint.placeholders.last() else { return };
        let known = self.0.entry(last.shape.clone()).or_default();
        let position = |draft: &Draft| known.iter().position(|address| address.path == draft.path);
        if let (Some(better), Some(worse)) = (position(draft), position(over))
            && worse < better
        {
            known.swap(better, worse);
        }
    }

    pub(crate) fn of(&self, shape: &str) -> &[Address] {
        self.0.get(shape).map(Vec::as_slice).unwrap_or_default()
    }
}

impl<S: Server> Explorer<'_, S> {
    /// A path for `endpoint`. The higher the `attempt`, the further it may be from the likeliest.
    /// The error names the placeholder that nothing is known for.
    pub(crate) fn address(
        &mut self,
        endpoint: &Endpoint<'_>,
        attempt: usize,
    ) -> Result<Address, String> {
        let mut address = Address { path: Vec::new(), caller: 0 };
        let count = endpoint.placeholders.len();
        let makes_last = self.names_new_object(endpoint, attempt);
        for placeholder in endpoint.placeholders[..count - usize::from(makes_last)].iter().rev() {
            let mut known = self.addresses.of(&placeholder.shape).to_vec();
            let has_own = known.first().is_some_and(Address::is_own);
            if endpoint.purpose != Purpose::Read && (has_own || placeholder.can_be_made) {
                known.retain(Address::is_own);
            }
            let is_given = self.settings.values.contains_key(&placeholder.member.name);
            let starts_afresh =
                if attempt == 0 { is_given } else { attempt > 3 && self.random.usize(..4) == 0 };
            if !known.is_empty() && !starts_afresh {
                // The first attempts keep to one parent, so that what they make is found together.
                address = known.swap_remove(self.pick(known.len(), attempt.saturating_sub(3)));
                break;
            }
        }
        while address.path.len() < count {
            let rest = &endpoint.placeholders[address.path.len()..];
            if makes_last && rest.len() == 1 {
                address.path.push(self.missing_value(&rest[0].member.outline));
            } else {
                let values = self.next_values(endpoint, rest, &address.path, attempt)?;
                address.path.extend(values);
            }
        }
        Ok(address)
    }

    /// Whether to try a new name at the end of the path, under which the request may make something.
    fn names_new_object(&self, endpoint: &Endpoint<'_>, attempt: usize) -> bool {
        let Some(last) = endpoint.placeholders.last() else { return false };
        let takes_name = matches!(last.member.outline.form, Form::Text | Form::Any)
            && last.member.outline.listed.is_empty();
        let has_own = self.addresses.of(&last.shape).first().is_some_and(Address::is_own);
        match endpoint.purpose {
            _ if !endpoint.names_one() || !takes_name => false,
            _ if is_address(&last.member.name, &last.member.outline) => false,
            Purpose::Create => attempt % 3 != 1,
            Purpose::Update | Purpose::Act => attempt % 3 == 1 && !has_own,
            Purpose::Read | Purpose::Delete => false,
        }
    }

    /// A value for the first of `rest`, or for the first two if they name one object.
    pub(crate) fn next_values(
        &mut self,
        endpoint: &Endpoint<'_>,
        rest: &[Placeholder],
        path: &[PathValue],
        attempt: usize,
    ) -> Result<Vec<PathValue>, String> {
        let member = &rest[0].member;
        let of_others = |value: Value| Ok(vec![PathValue { value, owner: Owner::Others }]);
        // A write tries the explorer's own objects as well, since it may not change the given one.
        if let Some(given) = self.settings.values.get(&member.name)
            && (attempt == 0 || endpoint.purpose == Purpose::Read)
        {
            return Ok(vec![PathValue { value: given.clone(), owner: Owner::Given }]);
        }
        if is_address(&member.name, &member.outline) {
            return of_others(self.new_value(&member.name, &member.outline));
        }
        if !member.outline.listed.is_empty() {
            let index = self.pick(member.outline.listed.len(), attempt);
            return Ok(vec![PathValue {
                value: member.outline.listed[index].clone(),
                owner: Owner::Parent,
            }]);
        }
        let mut choices = self.choices(rest, path, None);
        if endpoint.purpose != Purpose::Read && choices.iter().any(|values| !is_foreign(values)) {
            choices.retain(|values| !is_foreign(values));
        }
        // The caller's own account is the last parent to add to.
        let is_parent = !path.iter().any(|value| value.owner == Owner::Explorer);
        if endpoint.purpose != Purpose::Read && is_parent && rest[0].can_be_made && attempt < 6 {
            choices.retain(|values| values.iter().any(|value| value.owner == Owner::Explorer));
        }
        if choices.is_empty() && attempt > 1 && endpoint.purpose == Purpose::Read && !is_parent {
            let names = self.things.names_under(path).into_iter();
            choices.extend(
                names
                    .filter(|name| member.outline.allows(name))
                    .map(|value| vec![PathValue { value, owner: Owner::Parent }]),
            );
        }
        let guesses = attempt % 4 == 3 || choices.is_empty();
        if !guesses {
            return Ok(choices.swap_remove(self.pick(choices.len(), attempt)));
        }
        let is_number = matches!(member.outline.form, Form::Integer | Form::Number);
        match endpoint.examples.get(&member.name) {
            Some(example) => of_others(example.clone()),
            None if crate::words::ends_in(
                &member.name,
                &["position", "order", "page", "timestamp"],
            ) =>
            {
                Ok(vec![PathValue { value: 1.into(), owner: Owner::Parent }])
            }
            // A low number may be anyone's id, which is harmless only in a read.
            None if is_number && endpoint.purpose == Purpose::Read => of_others(1.into()),
            None if choices.is_empty() && attempt > 0 => Err(member.name.clone()),
            None => Ok(vec![self.missing_value(&member.outline)]),
        }
    }

    /// The values from known objects that could come next, the likeliest first.
    pub(crate) fn choices(
        &self,
        rest: &[Placeholder],
        path: &[PathValue],
        only: Option<ThingId>,
    ) -> Vec<Vec<PathValue>> {
        let makers = path.iter().flat_map(|value| self.history.sources(&value.value));
        let relatives: Vec<_> =
            makers.flat_map(|id| self.history.entry(id).draft.path.clone()).collect();
        let candidates = |placeholder: &Placeholder| {
            let member = &placeholder.member;
            let need = Need {
                name: &member.name,
                outline: &member.outline,
                nouns: &placeholder.nouns,
                path,
                relatives: &relatives,
            };
            let mut candidates = self.things.candidates(&need);
            candidates.retain(|candidate| only.is_none_or(|thing| thing == candidate.thing));
            candidates
        };
        let in_path =
            |candidate: Candidate| PathValue { value: candidate.value, owner: candidate.owner };

        let mut choices = Vec::new();
        if let [first, second, ..] = rest
            && first.is_part_of_next
        {
            for candidate in candidates(second) {
                let named = |name| self.things.field_of(candidate.thing, name);
                if let Some(value) = named(&first.member.name).or_else(|| named("owner"))
                    && *value != candidate.value
                {
                    choices.push(vec![
                        PathValue { value: value.clone(), owner: Owner::Others },
                        in_path(candidate),
                    ]);
                }
            }
        }
        if choices.is_empty() {
            choices
                .extend(candidates(&rest[0]).into_iter().map(|candidate| vec![in_path(candidate)]));
        }
        // One value in two places, as in a comparison of a thing with itself, seldom works.
        choices.sort_by_key(|values| path.iter().any(|earlier| earlier.value == values[0].value));
        choices
    }
}

fn is_foreign(values: &[PathValue]) -> bool {
    values.last().is_some_and(|value| value.owner == Owner::Others)
}
