use attache_model::document::{HiddenKind, ParseError, Section};

use crate::samples::{base64, first_figure, only_section, opened, refusal, square_png};

fn multipart(subtype: &str, parts: &[&str]) -> String {
    let parts: String = parts.iter().map(|part| format!("--{subtype}\n{part}\n")).collect();
    format!("Content-Type: multipart/{subtype}; boundary={subtype}\n\n{parts}--{subtype}--\n")
}

fn encoded(headers: &str, file: &[u8]) -> String {
    format!("{headers}\nContent-Transfer-Encoding: base64\n\n{}", base64(file))
}

fn html(body: &str) -> Section {
    only_section("a.eml", format!("Content-Type: text/html\n\n{body}").as_bytes())
}

#[test]
fn a_mail_gives_its_headers_its_html_and_its_attachments() {
    let picture = encoded("Content-Type: image/png\nContent-ID: <p1>", &square_png(100));
    let page = "Content-Type: text/html\n\nHello<div>See <img src=cid:p1 alt=Pump></div>";
    let body = multipart("alternative", &["\nSECRET", &multipart("related", &[page, &picture])]);
    let table = "Content-Type: text/csv\nContent-Disposition: attachment; filename=a.csv";
    let table = encoded(table, b"Caf\xe9");
    let forwarded = "Content-Type: message/rfc822\n\nSubject: In/out\n\nEarlier";
    let mail = format!(
        "From: =?utf-8?q?Caf=C3=A9?= <a@example.com>\nTo: b@example.com, c@example.com\n\
         Received: from SECRET\nDate: Tue, 1 Oct 2024 12:34:56 -0500\nSubject: Pumps\n{}",
        multipart("mixed", &[&body, &table, &table, forwarded]),
    );
    let (mut mail, sections) = opened("a.eml", mail.replace('\n', "\r\n").as_bytes());
    assert_eq!(
        sections[0].text,
        "From: Café <a@example.com>\nTo: b@example.com, c@example.com\n\
         Date: Tue, 1 Oct 2024 12:34:56 -0500\nSubject: Pumps\n\nHello\n\nSee\n\nAttachments:\n\n\
         - a.csv (4 bytes)\n- 2/a.csv (4 bytes)\n- In-out.eml (26 bytes)\n"
    );
    assert_eq!(first_figure(&mut *mail, 1), square_png(100));
    assert_eq!(mail.member(0).unwrap(), b"Caf\xe9");
    let forwarded = only_section("In-out.eml", &mail.member(2).unwrap());
    assert_eq!(forwarded.text, "Subject: In/out\n\nEarlier\n");
}

#[test]
fn text_that_a_reader_would_not_show_is_left_out() {
    let hidden = [
        "<p hidden>SECRET</p>",
        "<p style='font-family:\"A\"; DISPLAY : None !important'>SECRET</p>",
        "<style><!-- /* } */ @media screen { div > .a { display:none } } --></style><div><b class=a>SECRET</b></div>",
        "<p style=visibility:hidden>SECRET</p>",
        "<p style=opacity:0>SECRET</p>",
        "<p style=font-size:0><b style=font-size:2em>SECRET</b></p>",
        "<div style=max-height:0;overflow:hidden>SECRET</div>",
        "<p style=position:absolute;left:-9999px>SECRET</p>",
        "<font color=white>SECRET</font>",
        "<p style='background:#000;color:rgb(1,1,1)'>SECRET</p>",
        "<table><tr style=display:none><td>SECRET<td>SECRET</table>",
    ];
    for markup in hidden {
        let section = html(&format!("<title>SECRET</title><!-- SECRET -->{markup}<p>Shown"));
        assert_eq!(section.text, "Shown\n", "{markup}");
        assert_eq!(section.hidden.count(HiddenKind::InvisibleText), 1, "{markup}");
    }
}

#[test]
fn text_that_only_looks_hidden_arrives() {
    let shown = [
        "<table bgcolor=navy><tr><td style=color:#fff>Shown</table>",
        "<div style='background:url(a.png);color:#fff'>Shown</div>",
        "<div style=font-size:0><p style=font-size:14px>Shown</p></div>",
        "<style>@media (max-width:600px) { i { color:red } p { display:none } }</style><p>Shown",
        "<style>p { display:none }</style><p style=display:block>Shown",
        "<div style=font-size:.9rem><o:p>Shown</o:p></div>",
    ];
    for markup in shown {
        assert_eq!(html(markup).text, "Shown\n", "{markup}");
    }
}

#[test]
fn a_table_of_data_stays_one_inside_a_layout() {
    let section = html(
        "<table><tr><td><h1>Bill</h1><table><tr><td>Bolts<td><td>30</table>\
         <blockquote>Earlier</blockquote><img src=https://example.com/a.png alt=Logo></table>",
    );
    assert_eq!(
        section.text,
        "# Bill\n\n| Bolts |  | 30 |\n|---|---|---|\n\n> Earlier\n\n[Picture not shown: Logo]\n"
    );
    assert_eq!(section.gaps, ["a picture is linked to and not held in the file"]);
}

#[test]
fn what_is_no_mail_or_nests_absurdly_is_refused() {
    assert!(matches!(refusal("a.eml", b"just words"), ParseError::Damaged { .. }));
    let nested = format!("Content-Type: text/html\n\n{}", "<div>".repeat(600));
    assert!(matches!(refusal("a.eml", nested.as_bytes()), ParseError::TooLarge { .. }));
}

#[test]
fn a_text_file_that_is_attached_inline_is_a_member_and_not_body() {
    let file = "Content-Type: text/plain\nContent-Disposition: inline; filename=.env\n\nSECRET";
    let (mail, sections) = opened("a.eml", multipart("mixed", &["\nHello", file]).as_bytes());
    assert_eq!(sections[0].text, "Hello\n\nAttachments:\n\n- .env (6 bytes)\n");
    assert_eq!(mail.overview().members.len(), 1);
}
