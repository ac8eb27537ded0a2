//! Every secret here is put together at run time, so that no scanner takes this file for a leak.

use std::borrow::Cow;

use attache_content::{Masked, Masker};
use proptest::prelude::*;

use crate::seeded;

/// `length` letters and digits, which differ by `seed`.
fn noise(length: usize, seed: usize) -> String {
    let alphabet: Vec<_> = ('A'..='Z').chain('a'..='z').chain('0'..='9').collect();
    (0..length).map(|at| alphabet[(seed + at * 23) % alphabet.len()]).collect()
}

fn github(seed: usize) -> String {
    format!("ghp_{}", noise(36, seed))
}

fn jwt() -> String {
    format!("eyJ{}.eyJ{}_-.{}", noise(30, 1), noise(60, 2), noise(43, 3))
}

fn url(password: &str) -> String {
    ["postgres://app:", password, "@db.example.com:5432/shop"].concat()
}

/// The lines of a private key, with its header and footer.
fn pem() -> Vec<String> {
    let armour = |edge| format!("-----{edge} RSA {}-----", ["PRIVATE", "KEY"].join(" "));
    vec![armour("BEGIN"), noise(64, 1), noise(64, 2), noise(11, 3) + "=", armour("END")]
}

fn mask(text: &str) -> (String, Masked) {
    let mut masker = Masker::default();
    (masker.mask(text, 1).into_owned(), masker.finish())
}

fn masked(text: &str) -> String {
    mask(text).0
}

#[test]
fn a_token_is_masked_whole_wherever_it_stands() {
    let tokens = [
        (github(1), "GitHub token"),
        (format!("github_pat_{}_{}", noise(22, 1), noise(59, 2)), "GitHub token"),
        (format!("glpat-{}", noise(20, 1)), "GitLab token"),
        (format!("sk-ant-api03-{}_{}", noise(40, 1), noise(54, 2)), "Anthropic key"),
        (format!("sk-proj-{}", noise(120, 1)), "OpenAI key"),
        (format!("sk-{}", noise(48, 1)), "API key"),
        (format!("AKIA{}", noise(16, 1).to_uppercase()), "AWS key"),
        (format!("AIza{}", noise(35, 1)), "Google key"),
        (format!("xoxb-{}-{}", "1".repeat(12), noise(24, 1)), "Slack token"),
        (format!("sk_live_{}", noise(24, 1)), "Stripe key"),
        (format!("SG.{}.{}", noise(22, 1), noise(43, 2)), "SendGrid key"),
        (format!("npm_{}", noise(36, 1)), "npm token"),
        (format!("hf_{}", noise(34, 1)), "Hugging Face token"),
        (jwt(), "JWT"),
    ];
    let places = [
        ("", ""),
        ("KEY=\"", "\"\r\n"),
        ("é", "."),
        ("a\\n", "\\n"),
        ("t%3D", "&"),
        ("\x1b[1;32m", ""),
    ];
    for (token, name) in tokens {
        let placeholder = masked(&token);
        assert!(placeholder.starts_with(&format!("[masked {name} #")), "{placeholder}");
        assert!(placeholder.ends_with(']'));
        assert_eq!(masked(&token.replace('_', "\\_")), placeholder, "as Markdown escapes it");
        for (before, after) in places {
            assert_eq!(
                masked(&[before, &token, after].concat()),
                [before, &placeholder, after].concat()
            );
        }
    }
    assert_ne!(masked(&github(1)), masked(&github(2)));
}

#[test]
fn a_password_leaves_no_trace_of_itself() {
    for password in ["hunter2", "secret", "1234", "p@ss:w%2Frd!", "it's#1", "pässwörd", "$3cr3t"]
    {
        assert_eq!(masked(&url(password)), url("[masked password]"));
    }
    assert_eq!(
        masked(&["redis://:", "hunter2@cache"].concat()),
        "redis://:[masked password]@cache"
    );
    assert_eq!(masked(&url(&github(1))), url(&masked(&github(1))));
}

#[test]
fn what_only_looks_like_a_secret_is_untouched() {
    let stand_ins =
        ["${DB_PASS}", "$DB_PASS", "<password>", "{{ pw }}", "{}", "%s", "****", "password", ""];
    let others = [
        "commit 9fceb02d0ae598e95dc970b74767f19372d61af8 by 550e8400-e29b-41d4-a716-446655440000",
        "ssh://git@example.com:22/a.git http://localhost:8080?to=a@example.com http://[::1]:80/@me",
        "sk-ecdsa-sha2-nistp256-cert-v01@openssh.com npm_config_registry hf_hub_download ghp_short",
    ];
    let generated = [
        format!("\"integrity\": \"sha512-{}AIza{}==\"", noise(47, 1), noise(35, 2)),
        format!("task-{}", noise(40, 1)),
        format!("if text.starts_with(\"{}\") {{ return Kind::RsaKey }}", pem()[0]),
    ];
    for text in stand_ins.map(url).into_iter().chain(others.map(String::from)).chain(generated) {
        assert!(matches!(Masker::default().mask(&text, 1), Cow::Borrowed(_)), "{text}");
    }
}

#[test]
fn a_private_key_loses_its_body_however_its_lines_are_joined() {
    let mut expected = pem();
    expected[1..4].fill("[masked private key]".to_owned());
    for joint in ["\n", "\r\n", "\n\n", " ", "\\n", "\n> ", "\",\n  \"", "\n12:00:01 "] {
        let text = pem().join(joint) + "\n" + &noise(64, 4);
        let (whole, report) = mask(&text);
        assert_eq!(whole, expected.join(joint) + "\n" + &noise(64, 4));
        assert_eq!(report.len(), 1);

        let mut masker = Masker::default();
        let by_line: String = text.split_inclusive('\n').map(|line| masker.mask(line, 1)).collect();
        assert_eq!(by_line, whole);
    }
}

#[test]
fn the_report_names_the_first_few_places() {
    let mut masker = Masker::default();
    masker.mask(&format!("\n\n{}\n", github(1)), 1);
    masker.mask(&url("hunter2"), 9);
    masker.mask(&format!("{}\n", jwt()).repeat(7), 10);
    let report = masker.finish();
    assert_eq!(
        report.to_string(),
        "a GitHub token on line 3, a password in a URL on line 9, a JWT on line 10, \
         a JWT on line 11, a JWT on line 12 and 4 more"
    );
    assert_eq!((report.len(), report.places().len()), (9, 5));
}

fn mixed_text() -> impl Strategy<Value = String> {
    let scraps = ["\n", " ", "é", "\\", "_", ".", "://", ":", "@", "sk-", ".eyJ", "a", "[", "/"];
    let mut pieces = pem();
    pieces.extend([github(1), jwt(), url("hunter2")].map(|secret| format!(" {secret} ")));
    pieces.extend(scraps.map(String::from));
    prop::collection::vec(prop::sample::select(pieces), 0..30).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn masking_keeps_the_lines_and_is_done_in_one_pass(text in mixed_text()) {
        let once = masked(&text);
        prop_assert_eq!(once.matches('\n').count(), text.matches('\n').count());
        prop_assert!(!once.contains("hunter2") && !once.contains(&github(1)));
        prop_assert_eq!(masked(&once), once);
    }
}

#[test]
fn the_end_of_a_key_is_masked_on_a_page_that_lacks_its_start() {
    for joint in ["\n", " "] {
        let (page, report) = mask(&format!("Page 2{joint}{}", pem()[2..].join(joint)));
        assert_eq!(page.matches("[masked private key]").count(), 2, "{page}");
        assert_eq!(report.len(), 1);
    }
    let source = format!("assert endsWith {}", pem()[4]);
    assert_eq!(masked(&source), source);
}

#[test]
fn a_secret_is_found_however_its_text_was_written() {
    let token = github(1);
    let half_bold = format!("**{}**{}", &token[..20], &token[20..]);
    assert_eq!(masked(&half_bold), format!("**{}", masked(&token)));
    let escaped = url("hunter2").replace('/', r"\/");
    assert_eq!(masked(&escaped), escaped.replace("hunter2", "[masked password]"));
    let jdbc = |password| ["jdbc:mysql://h/db?user=a&password=", password, "&ssl=1"].concat();
    assert_eq!(masked(&jdbc("hunter2")), jdbc("[masked password]"));
    for unchanged in ["[masked password]", "${PASSWORD}", ""].map(jdbc) {
        assert_eq!(masked(&unchanged), unchanged);
    }
}
