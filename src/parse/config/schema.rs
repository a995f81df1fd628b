//! The JSON schema of the configuration, derived from the types that parse it.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::Value;

use super::Config;

/// The schema as JSON. It uses draft 7, the newest that every TOML editor reads.
pub fn text() -> String {
    let settings = SchemaSettings::draft07().with_transform(RecursiveTransform(drop_null));
    format!("{:#}\n", settings.into_generator().into_root_schema_for::<Config>().as_value())
}

/// Extends a table's schema to also accept the short form `Short`, such as a plain string.
pub(super) fn or_short<Short: JsonSchema>(table: &mut Schema) {
    let short = Short::json_schema(&mut SchemaGenerator::default());
    *table = json_schema!({"anyOf": [short, table]});
}

/// TOML has no null, so an editor should not offer it.
fn drop_null(schema: &mut Schema) {
    if schema.get("default").is_some_and(Value::is_null) {
        schema.remove("default");
    }
    if let Some(Value::Array(types)) = schema.get_mut("type") {
        types.retain(|name| name != "null");
    }
    if let Some(Value::Array(choices)) = schema.get_mut("anyOf") {
        choices.retain(|choice| choice["type"] != "null");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A minimal JSON Schema validator, which checks only keys and types.
    fn accepts(root: &Value, schema: &Value, value: &Value) -> bool {
        let list = |key: &str| schema[key].as_array();
        let within = |schema: &Value| accepts(root, schema, value);
        let is_a = |name: &Value| match name.as_str().unwrap() {
            "object" => value.is_object(),
            "array" => value.is_array(),
            "string" => value.is_string(),
            "integer" => value.is_i64(),
            "number" => value.is_number(),
            other => panic!("TOML has no {other}"),
        };
        let has_key = |(key, value): (&String, &Value)| match schema["properties"].get(key) {
            Some(property) => accepts(root, property, value),
            None => schema["additionalProperties"] != false,
        };
        schema["$ref"].as_str().is_none_or(|path| within(root.pointer(&path[1..]).unwrap()))
            && list("allOf").is_none_or(|all| all.iter().all(within))
            && list("anyOf").is_none_or(|any| any.iter().any(within))
            && list("oneOf").is_none_or(|any| any.iter().any(within))
            && schema.get("const").is_none_or(|word| word == value)
            && list("enum").is_none_or(|words| words.contains(value))
            && list("type")
                .map_or_else(|| schema.get("type").is_none_or(is_a), |any| any.iter().any(is_a))
            && list("required")
                .into_iter()
                .flatten()
                .all(|key| value.get(key.as_str().unwrap()).is_some())
            && value.as_object().into_iter().flatten().all(has_key)
            && value
                .as_array()
                .into_iter()
                .flatten()
                .all(|item| accepts(root, &schema["items"], item))
    }

    #[test]
    fn the_schema_agrees_with_the_parser() {
        let schema: Value = serde_json::from_str(&text()).unwrap();
        let gate = |rest: &str| format!("[[gate]]\nname = 'test'\nrun = 'make'\n{rest}");
        let good = [
            String::new(),
            "plan = 'p.json'\nprogress = 'log'\nbookkeeping = ['n/**']\nprotect = ['t.sh']".into(),
            "setup = 'npm ci'".into(),
            "setup = { run = 'npm ci', inputs = ['lock'], timeout = '1m' }".into(),
            "[rules]\ntests-deleted = 'error'\nspin = { level = 'off', after = 8 }".into(),
            format!("proof = 'require'\n{}", gate("tests = 'pytest'")),
            gate("tests = { junit = 'out/*.xml', only = 'rspec {files}' }"),
            gate("timeout = '90s'\nretries = 1\nwhen = 'Makefile'\ninputs = ['**']"),
            gate("metric = { pattern = '(.)', better = 'lower', tolerance = 0.1, target = 0 }"),
        ];
        let bad = [
            "plans = 'p.json'".into(),
            "setup = { inputs = [] }".into(),
            "protect = 't.sh'".into(),
            "rules.spinn = 'off'".into(),
            "rules.spin = 'loud'".into(),
            "rules.spin = { afer = 8 }".into(),
            "[[gate]]\nname = 'test'".into(),
            gate("timeout = 30"),
            "proof = true".into(),
            gate("tests = 'py.test'"),
            gate("tests = { only = 'rspec {files}' }"),
            gate("metric = { pattern = '(.)', better = 'more' }"),
        ];
        for (sources, is_good) in [(&good[..], true), (&bad[..], false)] {
            for source in sources {
                let value: Value = toml::from_str(source).unwrap();
                assert_eq!(Config::parse(source.as_bytes()).is_ok(), is_good, "{source}");
                assert_eq!(accepts(&schema, &schema, &value), is_good, "{source}");
            }
        }
    }
}
