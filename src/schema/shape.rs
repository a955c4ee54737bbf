//! A JSON Schema as a reader sees it, with `$ref`, `allOf`, `anyOf` and `oneOf` looked through.

use indexmap::{IndexMap, IndexSet};
use serde_json::Value as Json;

use super::{list, referenced_schema};

/// A server's schema may refer to itself.
const MOST_PARTS: usize = 200;

#[derive(Clone)]
pub struct Shape<'a> {
    root: &'a Json,
    /// Each schema that has a say, and whether it is only one of several alternatives.
    parts: Vec<(&'a Json, bool)>,
}

impl<'a> Shape<'a> {
    pub fn of(root: &'a Json) -> Self {
        Self::from_parts(root, vec![(root, false)])
    }

    fn from_parts(root: &'a Json, mut parts: Vec<(&'a Json, bool)>) -> Self {
        let mut next = 0;
        while let Some(&(schema, is_alternative)) = parts.get(next).filter(|_| next < MOST_PARTS) {
            next += 1;
            let always = referenced_schema(root, schema).into_iter().chain(list(&schema["allOf"]));
            let either = list(&schema["anyOf"]).iter().chain(list(&schema["oneOf"]));
            for part in always.map(|part| (part, is_alternative)).chain(either.map(|part| (part, true))) {
                if !parts.iter().any(|(known, _)| std::ptr::eq(*known, part.0)) {
                    parts.push(part);
                }
            }
        }
        Self { root, parts }
    }

    /// The first alternative that is not null, and all that holds whichever is taken.
    pub fn first_choice(&self) -> Self {
        let mut chosen: Vec<(&Json, bool)> =
            self.parts.iter().copied().filter(|(_, is_alternative)| !is_alternative).collect();
        let mut next = 0;
        while let Some(&(schema, _)) = chosen.get(next).filter(|_| next < MOST_PARTS) {
            next += 1;
            let branch = list(&schema["anyOf"])
                .iter()
                .chain(list(&schema["oneOf"]))
                .find(|branch| branch["type"] != "null");
            let parts = branch
                .into_iter()
                .flat_map(|branch| Self::from_parts(self.root, vec![(branch, false)]).parts);
            chosen.extend(parts.filter(|(_, is_alternative)| !is_alternative));
        }
        Self { root: self.root, parts: chosen }
    }

    pub fn keyword(&self, key: &str) -> Option<&'a Json> {
        self.parts.iter().find_map(|(schema, _)| schema.get(key))
    }

    /// Empty where anything goes.
    pub fn types(&self) -> IndexSet<&'a str> {
        let of = |(schema, _): &(&'a Json, bool)| match &schema["type"] {
            Json::Null if schema.get("properties").is_some() => vec!["object"],
            Json::String(name) => vec![name.as_str()],
            names => list(names).iter().filter_map(Json::as_str).collect(),
        };
        self.parts.iter().flat_map(of).collect()
    }

    pub fn choices(&self) -> Vec<&'a Json> {
        self.parts
            .iter()
            .flat_map(|(schema, _)| schema.get("const").into_iter().chain(list(&schema["enum"])))
            .collect()
    }

    pub fn properties(&self) -> IndexMap<&'a str, Self> {
        let mut all: IndexMap<&str, Vec<(&Json, bool)>> = IndexMap::new();
        for (schema, is_alternative) in &self.parts {
            for (name, property) in schema["properties"].as_object().into_iter().flatten() {
                let parts = all.entry(name).or_default();
                parts.push((property, *is_alternative && !parts.is_empty()));
            }
        }
        all.into_iter().map(|(name, parts)| (name, Self::from_parts(self.root, parts))).collect()
    }

    /// Whichever alternative is taken, but for one that is null.
    pub fn required(&self) -> IndexSet<&'a str> {
        let has_choice = self
            .parts
            .iter()
            .filter(|(schema, is_alternative)| *is_alternative && schema.get("required").is_some())
            .count()
            > 1;
        let binding = self.parts.iter().filter(|(_, is_alternative)| !(*is_alternative && has_choice));
        binding.flat_map(|(schema, _)| list(&schema["required"])).filter_map(Json::as_str).collect()
    }

    pub fn items(&self) -> Option<Self> {
        let of = |(schema, _): &(&'a Json, bool)| {
            list(&schema["prefixItems"])
                .iter()
                .chain(list(&schema["items"]))
                .chain(schema.get("items").filter(|items| items.is_object()))
        };
        let parts: Vec<_> =
            self.parts.iter().flat_map(of).enumerate().map(|(index, part)| (part, index > 0)).collect();
        (!parts.is_empty()).then(|| Self::from_parts(self.root, parts))
    }

    /// The schema of the element at this index, where the list is a tuple.
    pub fn item_at(&self, index: usize) -> Option<Self> {
        let own = self.keyword("prefixItems").or(self.keyword("items")).and_then(|tuple| tuple.get(index));
        own.map(|own| Self::from_parts(self.root, vec![(own, false)])).or_else(|| self.items())
    }

    /// Whether it names all the keys that it expects. Few schemas go as far as to forbid others.
    pub fn names_its_keys(&self) -> bool {
        let is_open = |schema: &Json| {
            let invites_more = schema.get("additionalProperties").is_some_and(|more| more != false);
            let is_unresolved =
                schema.get("$ref").is_some() && referenced_schema(self.root, schema).is_none();
            invites_more
                || is_unresolved
                || ["patternProperties", "then", "dependentSchemas"]
                    .iter()
                    .any(|key| schema.get(key).is_some())
        };
        let is_any_map = |(schema, is_alternative): &(&Json, bool)| {
            *is_alternative && schema["type"] == "object" && schema.get("properties").is_none()
        };
        self.keyword("properties").is_some()
            && !self.parts.iter().any(|part| is_open(part.0) || is_any_map(part))
    }

    /// Stands for the fields that it has, for noticing that a schema contains itself.
    pub fn fields_identity(&self) -> Option<*const Json> {
        self.keyword("properties").map(std::ptr::from_ref)
    }
}
