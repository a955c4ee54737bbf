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

pub fn refuse_unknown(schema: &Json) -> Result<()> {
    match schema {
        Json::Array(schemas) => schemas.iter().try_for_each(refuse_unknown),
        Json::Object(keywords) => keywords.iter().try_for_each(|(keyword, value)| visit(keyword, value)),
        _ => Ok(()),
    }
}

fn visit(keyword: &str, value: &Json) -> Result<()> {
    let is_among = |keywords: &str| keywords.split(' ').any(|known| known == keyword);
    if is_among(HOLD_SCHEMAS) {
        refuse_unknown(value)
    } else if is_among(HOLD_NAMED_SCHEMAS) {
        value.as_object().into_iter().flat_map(|named| named.values()).try_for_each(refuse_unknown)
    } else if is_among(HOLD_DATA) || keyword.starts_with("x-") {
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
