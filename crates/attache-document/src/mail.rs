//! A mail: its headers, the body that its reader would show, and its attachments.

use std::collections::{BTreeSet, HashSet};

use attache_model::document::{Document, DocumentKind, MAX_MEMBERS, ParseError};
use mail_parser::decoders::base64::base64_decode;
use mail_parser::decoders::quoted_printable::quoted_printable_decode;
use mail_parser::{
    Addr, Address, Encoding, Message, MessageParser, MessagePart, MimeHeaders, PartType,
};
use percent_encoding::percent_decode_str;

use crate::container::{self, Container};
use crate::html::Page;
use crate::markdown::{Markdown, one_line};
use crate::package::within_limit;
use crate::parsed::Parsed;
use crate::picture::Picture;

pub(crate) fn open(file: &[u8]) -> Result<Box<dyn Document>, ParseError> {
    let file = file.strip_prefix(b"\xef\xbb\xbf").unwrap_or(file).trim_ascii_start();
    let message = MessageParser::default().parse(file);
    let message = message.filter(|it| it.headers().iter().any(|header| !header.name.is_other()));
    let message = message.ok_or_else(|| ParseError::damaged("it has no mail headers"))?;
    within_limit(message.attachments.len() as u64, MAX_MEMBERS as u64, "attachments")?;

    let mut markdown = Markdown::default();
    write_headers(&message, &mut markdown);
    let shown = write_body(&message, &mut markdown)?;
    if message.parts.iter().any(|part| part.is_encoding_problem) {
        markdown.gap("a part of the mail is damaged or cut short");
    }

    if message.is_content_type("multipart", "encrypted")
        || message.is_content_type("application", "pkcs7-mime")
    {
        markdown.gap("its body is sealed with S/MIME or PGP, and cannot be read");
    }

    let inline_files =
        message.text_body.iter().filter(|id| message.part(**id).is_some_and(is_text_file));
    let attached: BTreeSet<_> =
        message.attachments.iter().filter(|id| !shown.contains(id)).chain(inline_files).collect();
    let attached =
        attached.into_iter().filter_map(|&id| message.part(id)).filter(|part| !is_preview(part));
    let files: Vec<_> = attached.map(|part| (file_name(part), contents(&message, part))).collect();
    let members =
        container::members(files.iter().map(|(name, file)| (name.as_str(), file.len() as u64)));
    if !members.is_empty() {
        markdown.paragraph("Attachments:");
    }
    for member in &members {
        markdown.list_item(0, "-", &format!("{} ({} bytes)", member.path, member.bytes));
    }

    let mut parsed = Parsed::new(DocumentKind::Mail, vec![markdown.finish()]);
    parsed.overview.members = members;
    Ok(Box::new(Container { parsed, unpack: move |index: usize| Ok(files[index].1.clone()) }))
}

fn write_headers(message: &Message, markdown: &mut Markdown) {
    let headers = [
        ("From", message.from().map(people)),
        ("To", message.to().map(people)),
        ("Cc", message.cc().map(people)),
        ("Date", message.date().map(|date| date.to_rfc822())),
        ("Subject", message.subject().map(str::to_owned)),
    ];
    let lines = headers
        .into_iter()
        .filter_map(|(name, value)| Some(format!("{name}: {}\n", one_line(&value?))));
    markdown.block(&lines.collect::<String>());
}

fn people(address: &Address) -> String {
    let person = |person: &Addr| match (person.name(), person.address()) {
        (Some(name), Some(address)) => format!("{name} <{address}>"),
        (name, address) => name.or(address).unwrap_or("").to_owned(),
    };
    address.iter().map(person).collect::<Vec<_>>().join(", ")
}

/// Writes the HTML where there is a choice, and gives the ids of the parts that it has shown.
fn write_body(message: &Message, markdown: &mut Markdown) -> Result<HashSet<u32>, ParseError> {
    let mut shown: HashSet<u32> = HashSet::new();
    let body = if message.html_body.is_empty() { &message.text_body } else { &message.html_body };
    for &id in body {
        let Some(part) = message.part(id).filter(|_| !shown.contains(&id)) else { continue };
        match &part.body {
            _ if is_text_file(part) => continue,
            PartType::Text(text) => markdown.paragraph(text),
            PartType::Html(html) => {
                let mut resources = |address: &str| {
                    let (id, part) = part_at(message, address)?;
                    if Picture::from(part.contents()).is_sendable() {
                        shown.insert(id);
                    }
                    Some(part.contents().to_vec())
                };
                Page::from_html(html).write(&mut resources, markdown)?;
            }
            _ => {
                let picture = Picture::from(part.contents());
                if !picture.is_sendable() {
                    continue;
                }
                markdown.figure(picture, part.attachment_name());
            }
        }
        shown.insert(id);
    }
    // The plain version of an HTML body is no attachment.
    let is_plain = |id: &&u32| message.part(**id).is_some_and(MessagePart::is_text);
    shown.extend(message.text_body.iter().filter(is_plain));
    Ok(shown)
}

fn part_at<'a>(message: &'a Message, address: &str) -> Option<(u32, &'a MessagePart<'a>)> {
    let id = address.strip_prefix("cid:").map(|id| percent_decode_str(id).decode_utf8_lossy());
    (0..).zip(&message.parts).find(|(_, part)| match &id {
        Some(id) => part.content_id() == Some(id),
        None => part.content_location() == Some(address),
    })
}

/// Some programs attach a text file as a part of the body. As a member it meets the deny list.
fn is_text_file(part: &MessagePart) -> bool {
    matches!(part.body, PartType::Text(_)) && part.attachment_name().is_some()
}

/// Versions of the body for other devices, which a reader neither shows nor lists.
fn is_preview(part: &MessagePart) -> bool {
    part.is_content_type("text", "x-amp-html") || part.is_content_type("text", "watch-html")
}

/// A forwarded mail ends in `.eml`, which is how it is known for one.
fn file_name(part: &MessagePart) -> String {
    let subject = || Some(part.message()?.subject()?.replace(['/', '\\'], "-"));
    let given = part.attachment_name().map(str::to_owned).or_else(subject);
    let name = given.clone().unwrap_or_else(|| "attachment".to_owned());
    let extension = match &part.body {
        PartType::Message(_) if !name.to_ascii_lowercase().ends_with(".eml") => "eml",
        _ if given.is_some() => return name,
        _ => match part.content_type().and_then(|media_type| media_type.subtype()) {
            None | Some("plain") => "txt",
            Some("calendar") => "ics",
            Some(subtype) => subtype,
        },
    };
    format!("{name}.{extension}")
}

/// An attachment as it was sent. Text keeps its own bytes unless it names their encoding, since the
/// parser would take them for UTF-8 and replace the rest.
fn contents(message: &Message, part: &MessagePart) -> Vec<u8> {
    let charset = part.content_type().and_then(|media_type| media_type.attribute("charset"));
    let sent = message.raw_message.get(part.offset_body as usize..part.offset_end as usize);
    let own_bytes =
        sent.filter(|_| part.is_text() && charset.is_none()).and_then(|sent| match part.encoding {
            Encoding::Base64 => base64_decode(sent),
            Encoding::QuotedPrintable => quoted_printable_decode(sent),
            Encoding::None => Some(sent.to_vec()),
        });
    own_bytes.unwrap_or_else(|| part.contents().to_vec())
}
