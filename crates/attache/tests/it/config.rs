use attache_testkit::images::{photo_jpeg, small_png};
use serde_json::json;

use crate::samples::{log, report};
use crate::sandbox::Sandbox;

#[test]
fn both_spellings_set_the_same_limits_however_the_file_was_saved() {
    let sandbox = Sandbox::new();
    sandbox.write("a.jpg", photo_jpeg(3000, 2000));
    let width = |config: &[u8]| {
        sandbox.write("attache.jsonc", config);
        sandbox.run(&["admit", "a.jpg", "--json"]).ok().lines()[0]["attachment"]["width"].clone()
    };
    let commented = "\u{feff}{\r\n// why\r\n\"$schema\": \"x\", \"attachment\": {\"image\": {\"max_width\": 300,},},}";
    assert_eq!(width(commented.as_bytes()), 300);
    assert_eq!(
        width(&commented.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()),
        300
    );
    assert_eq!(
        width(br#"{"attachment": {"image": {"max_width": 3000}}}"#),
        2449,
        "the pixel budget still holds"
    );
    assert_eq!(
        width(br#"{"media": {"image": {"max_width": 3000}}}"#),
        3000,
        "this spelling has none"
    );
    assert_eq!(width(b""), 2000);
}

#[test]
fn an_error_names_the_file_the_line_and_the_key() {
    let sandbox = Sandbox::new();
    let cases = [
        (
            "\"attachment\": {\"image\": {\"max_widht\": 9}}",
            "attachment.image.max_widht: unknown key \"max_widht\"; the nearest known one is \"max_width\"",
        ),
        (
            "\"attachment\": {\"image\": {\"max_width\": 0}}",
            "attachment.image.max_width: invalid value: integer `0`, expected a positive integer",
        ),
        (
            "\"media\": {\"image\": {\"max_height\": 1.5}}",
            "media.image.max_height: invalid type: floating point `1.5`, expected a positive integer",
        ),
        ("\"attachment\": {\"image\": {\"max_base64_bytes\": 9}}", "max_encoded_bytes"),
        (
            "\"attachment\": {\"image\": {}}, \"media\": {\"image\": {}}",
            "keep only attachment.image",
        ),
        ("\"model\": \"evil/m\"", "model: a project's file cannot set this"),
        ("\"provider\": {}", "provider: a project's file cannot set this"),
        ("\"attachment\": {\"deny\": [\"!.env\"]}", "can only add patterns"),
        ("\"attachment\": {\"deny\": []}", "can only add patterns"),
        ("\"attachment\": {\"heif_converter\": [\"x\"]}", "a project's file cannot set this"),
        ("\"attachment\": {\"mask_secrets\": false}", "a project's file cannot loosen this"),
        ("\"attachment\": {\"document\": {\"max_pictures\": 11}}", "cannot loosen this"),
        ("\"attachment\": {\"document\": {\"max_bytes\": 300000000}}", "cannot loosen this"),
        ("\"attachment\": {\"document\": {\"max_pictures\": -1}}", "0 or a positive integer"),
        ("\"attachment\": {\"text\": {\"encoding\": \"klingon\"}}", "not the label of an encoding"),
        ("\"attachment\": {\"text\": {\"encoding\": \"utf-16\"}}", "that extends ASCII"),
        ("\"attachment\" {}", "correct the JSON"),
    ];
    for (member, saying) in cases {
        sandbox.write("attache.json", format!("{{\n\n  {member}\n}}"));
        sandbox
            .run(&["pack", "Hi"])
            .fails(1, &["error[invalid_config]", "attache.json:3:", saying]);
    }
}

#[test]
fn of_the_users_setting_and_the_projects_the_tighter_holds() {
    let sandbox = Sandbox::new();
    sandbox.write("a.pdf", report(9, 0));
    sandbox.write("a.log", log(3000, 0));
    let cases = [
        ("a.pdf", "unsupported_format", json!({ "convert": false }), json!({ "convert": true })),
        (
            "a.log",
            "text_too_large",
            json!({ "text": { "oversize": "refuse" } }),
            json!({ "text": { "oversize": "outline" } }),
        ),
        (
            "a.pdf",
            "source_too_large",
            json!({ "document": { "max_bytes": 100 } }),
            json!({ "document": { "max_bytes": 100_000 } }),
        ),
    ];
    for (file, refusal, tight, loose) in cases {
        let pack = |user, project| {
            sandbox.configure(json!({ "attachment": user }));
            sandbox.write("attache.json", json!({ "attachment": project }).to_string());
            sandbox.run(&["pack", "-f", file])
        };
        pack(&tight, &loose).fails(1, &[refusal]);
        pack(&loose, &tight).fails(1, &[refusal]);
        pack(&loose, &loose).ok();
    }
}

#[test]
fn a_project_adds_to_the_users_deny_list() {
    let sandbox = Sandbox::new();
    sandbox.configure(json!({ "attachment": { "deny": ["*.mine", "!public.pem"] } }));
    sandbox.write("attache.json", r#"{"attachment": {"deny": ["private/"]}}"#);
    for name in [".env", "a.mine", "private/a.txt"] {
        sandbox.write(name, "x");
        sandbox.run(&["pack", "-f", name]).fails(1, &["denied_file"]);
        sandbox.run(&["pack", "-f", name, "--allow-denied"]).ok();
    }
    sandbox.write("public.pem", "x");
    sandbox.run(&["pack", "@public.pem"]).ok();
}

#[test]
fn commands_come_from_configuration_or_markdown_and_carry_files() {
    let sandbox = Sandbox::new();
    sandbox.configure(json!({ "command": { "review": { "template": "Review $ARGUMENTS" } } }));
    sandbox.write(
        ".attache/commands/audit/keys.md",
        "---\r\ndescription: Keys\r\n---\r\nAudit $1 and @.env\r\n",
    );
    sandbox.write("a.png", small_png(1));
    sandbox.write(".env", "KEY=1");
    sandbox.run(&["run", "--command", "review", "this", "-f", "a.png"]).ok();
    let request = sandbox.provider.take_one();
    assert!(request.text.ends_with("Review this\n") && request.images == [small_png(1)]);
    assert!(
        sandbox
            .run(&["pack", "--command", "audit/keys", "x", "--no-mentions"])
            .ok()
            .stdout
            .contains("\"Audit x and @.env\"")
    );
    sandbox.run(&["pack", "--command", "audit/keys", "--allow-denied"]).fails(1, &["denied_file"]);
    sandbox.run(&["pack", "--command", "nope"]).fails(1, &["audit/keys, review"]);
}

#[test]
fn the_published_schema_is_the_generated_one() {
    let parse = |text: &str| serde_json::from_str::<serde_json::Value>(text).unwrap();
    let published = parse(include_str!("../../attache.schema.json"));
    assert!(
        parse(&Sandbox::new().run(&["schema"]).ok().stdout) == published,
        "regenerate it with `attache schema`"
    );
}

#[test]
fn completions_offer_only_what_help_lists() {
    for shell in ["bash", "zsh", "fish"] {
        let script = Sandbox::new().run(&["completions", shell]).ok().stdout;
        assert!(script.contains("doctor") && !script.contains("attache__parse"), "{shell}");
    }
}
