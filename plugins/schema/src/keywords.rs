//! JSON Schema ignores a keyword that it does not know, so `requierd` would pass on anything.

use kit::Result;
use serde_json::Value as Json;

const HOLD_SCHEMAS: &str = "additionalItems additionalProperties allOf anyOf contains contentSchema else if items \
    not oneOf prefixItems propertyNames then unevaluatedItems unevaluatedProperties";

const HOLD_NAMED_SCHEMAS: &str =
    "$defs definitions dependencies dependentSchemas patternProperties properties";

const HOLD_DATA: &str = "$anchor $comment $dynamicAnchor $dynamicRef $id $recursiveAnchor $recursiveRef $ref $schema \
    $vocabulary const contentEncoding contentMediaType default dependentRequired deprecated description enum examples \
    exclusiveMaximum exclusiveMinimum format maxContains maxItems maxLength maxProperties maximum minContains \
    minItems minLength minProperties minimum multipleOf pattern readOnly required title type uniqueItems writeOnly";

const ONLY_DESCRIBE: &str =
    "$comment $defs $id $schema default definitions deprecated description examples title";

const FORMATS: &str = "date date-time duration email hostname ipv4 ipv6 json-pointer regex relative-json-pointer time \
    uri uri-reference uri-template uuid";

fn is_among(words: &str, word: &str) -> bool {
    words.split(' ').any(|known| known == word)
}

pub fn refuse_mistakes(schema: &Json) -> Result<()> {
    if schema
        .as_object()
        .is_some_and(|keywords| keywords.keys().all(|keyword| is_among(ONLY_DESCRIBE, keyword)))
    {
        return Err("this schema only describes, and checks nothing".into());
    }
    refuse_unknown(schema)
}

fn refuse_unknown(schema: &Json) -> Result<()> {
    match schema {
        Json::Array(schemas) => schemas.iter().try_for_each(refuse_unknown),
        Json::Object(keywords) => keywords.iter().try_for_each(|(keyword, value)| visit(keyword, value)),
        _ => Ok(()),
    }
}

fn visit(keyword: &str, value: &Json) -> Result<()> {
    if let Some(format) = value.as_str().filter(|format| keyword == "format" && !is_among(FORMATS, format)) {
        Err(format!("the format `{format}` would not be checked; these are: {}", FORMATS.replace(' ', ", ")))
    } else if is_among(HOLD_SCHEMAS, keyword) {
        refuse_unknown(value)
    } else if is_among(HOLD_NAMED_SCHEMAS, keyword) {
        value.as_object().into_iter().flat_map(|named| named.values()).try_for_each(refuse_unknown)
    } else if is_among(HOLD_DATA, keyword) || keyword.starts_with("x-") {
        Ok(())
    } else {
        let known =
            [HOLD_SCHEMAS, HOLD_NAMED_SCHEMAS, HOLD_DATA].into_iter().flat_map(|list| list.split(' '));
        let nearest = known.min_by_key(|known| strsim::damerau_levenshtein(known, keyword));
        Err(match nearest.filter(|known| strsim::damerau_levenshtein(known, keyword) <= 2) {
            Some(known) => format!("`{keyword}` is not a JSON Schema keyword; did you mean `{known}`?"),
            None => {
                format!("`{keyword}` is not a JSON Schema keyword; the names of fields go under `properties`")
            }
        })
    }
}
