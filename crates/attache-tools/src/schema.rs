//! JSON Schemas of arguments, in the small subset that every provider takes.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::Value;

const PORTABLE_KEYWORDS: [&str; 6] =
    ["type", "description", "properties", "required", "items", "enum"];

pub(crate) fn of<Arguments: JsonSchema>() -> Value {
    let mut settings = SchemaSettings::default().with_transform(RecursiveTransform(make_portable));
    settings.inline_subschemas = true;
    let mut schema = settings.into_generator().into_root_schema_for::<Arguments>();
    // The type's own comment is for programmers. The model gets the tool's description.
    schema.remove("description");
    schema.to_value()
}

fn make_portable(schema: &mut Schema) {
    let Some(keywords) = schema.as_object_mut() else { return };
    keywords.retain(|keyword, _| PORTABLE_KEYWORDS.contains(&keyword.as_str()));
    // An optional argument is one that is not required. Some providers refuse a union with null.
    if let Some(Value::Array(types)) = keywords.get("type")
        && let Some(not_null) = types.iter().find(|name| *name != "null").cloned()
    {
        keywords.insert("type".to_owned(), not_null);
    }
}
