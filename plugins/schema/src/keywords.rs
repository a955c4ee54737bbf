//! Rejects a schema that would check less than its author thinks.
//!
//! JSON Schema ignores a keyword or a format that it does not know, so `requierd` would pass on anything.

use kit::Result;
use serde_json::Value as Json;
use strsim::damerau_levenshtein;

/// How many edits away a known keyword may be, to be suggested.
const MAX_SUGGESTION_DISTANCE: usize = 2;

/// Keywords whose value is a schema or a list of schemas.
const SUBSCHEMA_KEYWORDS: WordList = WordList(
    "additionalItems additionalProperties allOf anyOf contains contentSchema else if items not oneOf \
     prefixItems propertyNames then unevaluatedItems unevaluatedProperties",
);

/// Keywords whose value is a map from names to schemas.
const SCHEMA_MAP_KEYWORDS: WordList =
    WordList("$defs definitions dependencies dependentSchemas patternProperties properties");

/// Keywords whose value has no schema in it.
const PLAIN_KEYWORDS: WordList = WordList(
    "$anchor $comment $dynamicAnchor $dynamicRef $id $recursiveAnchor $recursiveRef $ref $schema \
     $vocabulary const contentEncoding contentMediaType default dependentRequired deprecated description \
     enum examples exclusiveMaximum exclusiveMinimum format maxContains maxItems maxLength maxProperties \
     maximum minContains minItems minLength minProperties minimum multipleOf pattern readOnly required \
     title type uniqueItems writeOnly",
);

/// Keywords that check nothing by themselves.
const ANNOTATION_KEYWORDS: WordList =
    WordList("$comment $defs $id $schema default definitions deprecated description examples title");

const CHECKED_FORMATS: WordList = WordList(
    "date date-time duration email hostname ipv4 ipv6 json-pointer regex relative-json-pointer time uri \
     uri-reference uri-template uuid",
);

/// Words with one space between each two, which is more compact to read than an array.
struct WordList(&'static str);

impl WordList {
    fn words(&self) -> impl Iterator<Item = &'static str> {
        self.0.split(' ')
    }

    fn contains(&self, word: &str) -> bool {
        self.words().any(|known| known == word)
    }
}

/// Fails if the schema checks nothing, or has an unknown keyword or format at any depth.
pub fn ensure_effective(schema: &Json) -> Result<()> {
    if let Json::Object(keywords) = schema
        && keywords.keys().all(|keyword| ANNOTATION_KEYWORDS.contains(keyword))
    {
        return Err("this schema only describes, and checks nothing".into());
    }
    validate_keywords(schema)
}

/// Validates a schema, or each in a list of them.
fn validate_keywords(schema: &Json) -> Result<()> {
    match schema {
        Json::Array(schemas) => {
            for schema in schemas {
                validate_keywords(schema)?;
            }
        }
        Json::Object(keywords) => {
            for (keyword, value) in keywords {
                validate_keyword(keyword, value)?;
            }
        }
        _ => {}
    }
    Ok(())
}

fn validate_keyword(keyword: &str, value: &Json) -> Result<()> {
    if keyword == "format" {
        validate_format(value)
    } else if SUBSCHEMA_KEYWORDS.contains(keyword) {
        validate_keywords(value)
    } else if SCHEMA_MAP_KEYWORDS.contains(keyword) {
        validate_schema_map(value)
    } else if PLAIN_KEYWORDS.contains(keyword) || keyword.starts_with("x-") {
        Ok(())
    } else {
        Err(unknown_keyword_message(keyword))
    }
}

fn validate_format(value: &Json) -> Result<()> {
    if let Json::String(format) = value
        && !CHECKED_FORMATS.contains(format)
    {
        let formats: Vec<&str> = CHECKED_FORMATS.words().collect();
        return Err(format!("the format `{format}` would not be checked; these are: {}", formats.join(", ")));
    }
    Ok(())
}

fn validate_schema_map(value: &Json) -> Result<()> {
    if let Json::Object(schemas) = value {
        for schema in schemas.values() {
            validate_keywords(schema)?;
        }
    }
    Ok(())
}

fn unknown_keyword_message(keyword: &str) -> String {
    let known = SUBSCHEMA_KEYWORDS.words().chain(SCHEMA_MAP_KEYWORDS.words()).chain(PLAIN_KEYWORDS.words());
    if let Some(nearest) = known.min_by_key(|known| damerau_levenshtein(known, keyword))
        && damerau_levenshtein(nearest, keyword) <= MAX_SUGGESTION_DISTANCE
    {
        return format!("`{keyword}` is not a JSON Schema keyword; did you mean `{nearest}`?");
    }
    format!("`{keyword}` is not a JSON Schema keyword; the names of fields go under `properties`")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn error(schema: Json) -> String {
        ensure_effective(&schema).unwrap_err()
    }

    #[test]
    fn an_unknown_keyword_is_found_at_any_depth() {
        assert_eq!(
            error(json!({"anyOf": [{"properties": {"a": {"requierd": []}}}]})),
            "`requierd` is not a JSON Schema keyword; did you mean `required`?"
        );
        assert_eq!(
            error(json!({"customer": {"type": "string"}})),
            "`customer` is not a JSON Schema keyword; the names of fields go under `properties`"
        );
    }

    #[test]
    fn field_names_data_and_extensions_are_not_keywords() {
        let schema = json!({"properties": {"customer": true}, "const": {"customer": 1}, "x-owner": {"a": 1}});
        assert_eq!(ensure_effective(&schema), Ok(()));
    }

    #[test]
    fn a_schema_has_to_check_something() {
        assert_eq!(
            error(json!({"title": "a", "$defs": {}})),
            "this schema only describes, and checks nothing"
        );
        assert!(
            error(json!({"format": "phone"}))
                .starts_with("the format `phone` would not be checked; these are: date, ")
        );
    }
}
