//! Views, searches and requests of documents, whose sections a scripted parser supplies.

use std::ops::RangeInclusive;
use std::sync::{Arc, Mutex};

use attache_content::document::{
    Document, DocumentKind, Figure, FigureId, FileBytes, Heading, HiddenKind, Interrupt, Member,
    Overview, ParseError, Parser, Section, Signature,
};
use attache_content::wire::{Catalogue, Route};
use attache_content::{
    AdmitError, Admitted, Admitter, Assembled, Assembler, Attachment, Conversation, DocumentPart,
    Layout, MemoryStore, Options, Part, Pattern, Pictures, Reader, Reading, Rules, Selection, Span,
    Subject, TextLimits, ToolSpec,
};
use attache_testkit::images::small_png;
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::{Project, assert_refused, seeded};

#[derive(Debug, Clone)]
struct Script {
    overview: Overview,
    sections: Vec<Section>,
    members: Vec<Vec<u8>>,
    /// The numbers of the sections that were read.
    read: Arc<Mutex<Vec<usize>>>,
}

impl Parser for Script {
    fn open(
        &self,
        _: FileBytes,
        _: Signature,
        _: Interrupt,
    ) -> Result<Box<dyn Document>, ParseError> {
        Ok(Box::new(self.clone()))
    }
}

impl Document for Script {
    fn overview(&self) -> Overview {
        self.overview.clone()
    }

    fn read(
        &mut self,
        numbers: RangeInclusive<usize>,
        _: usize,
    ) -> Result<Vec<Section>, ParseError> {
        self.read.lock().unwrap().push(*numbers.start());
        Ok(vec![self.sections[numbers.start() - 1].clone()])
    }

    fn draw(&mut self, figures: &[FigureId]) -> Vec<Result<Vec<u8>, ParseError>> {
        figures.iter().map(|figure| Ok(small_png(figure.section as u64))).collect()
    }

    fn member(&mut self, index: usize) -> Result<Vec<u8>, ParseError> {
        Ok(self.members[index].clone())
    }
}

fn script(kind: DocumentKind, texts: impl IntoIterator<Item = String>) -> Script {
    let sections: Vec<_> =
        texts.into_iter().map(|text| Section { text, ..Section::default() }).collect();
    let overview = Overview::new(kind, sections.len());
    Script { overview, sections, members: Vec::new(), read: Arc::default() }
}

/// Each page has a hundred lines, so that some twenty fill a view.
fn pdf(pages: usize) -> Script {
    let page = |page| (1..=100).map(|line| format!("p{page} l{line}\n")).collect();
    script(DocumentKind::Pdf, (1..=pages).map(page))
}

impl Script {
    fn with_pictures(mut self) -> Self {
        let figure = Figure { after_lines: 0, caption: None, is_needed: true };
        self.sections.iter_mut().for_each(|section| section.figures.push(figure.clone()));
        self
    }

    fn with_members(mut self, members: &[(&str, &[u8])]) -> Self {
        for &(path, bytes) in members {
            self.overview.members.push(Member { path: path.into(), bytes: bytes.len() as u64 });
            self.members.push(bytes.into());
        }
        self
    }
}

/// A project whose file `a.doc` the script stands for.
struct Desk {
    project: Project,
    store: Arc<MemoryStore>,
}

impl Desk {
    fn new(script: Script) -> Self {
        Self::within(script, TextLimits::default())
    }

    fn within(script: Script, text: TextLimits) -> Self {
        let mut rules = Rules { text, ..Rules::default() };
        rules.conversion.parser = Some(Arc::new(script));
        let mut project = Project::new();
        project.admitter = Admitter::new(&project.root, rules).unwrap();
        project.write("a.doc", "%PDF-1.7");
        Self { project, store: Arc::default() }
    }

    fn attach(&self, argument: &str) -> Admitted {
        let admitted = self.project.attach(argument).unwrap();
        admitted.publish(&*self.store).unwrap();
        admitted
    }

    fn reader(&self) -> Reader {
        Reader::new(self.project.admitter.clone(), self.store.clone())
    }

    fn view(&self, part: &Part, selection: Selection) -> Result<Reading, AdmitError> {
        self.reader().view(attached(part), selection)
    }

    fn find(&self, subject: Subject, pattern: &str) -> Vec<String> {
        let found = self.reader().search(subject, &Pattern::new(pattern).unwrap(), 10).unwrap();
        found.matches.iter().map(ToString::to_string).collect()
    }

    fn request(
        &self,
        parts: Vec<Part>,
        route: &Route,
    ) -> Result<Assembled, attache_content::RequestError> {
        let read =
            ToolSpec { name: "read".into(), description: String::new(), parameters: json!({}) };
        let conversation = Conversation { tools: vec![read], ..Conversation::of(parts) };
        let policy = &self.project.admitter.rules().image;
        Assembler::new(&*self.store, policy, route).assemble(&conversation, &Layout::default())
    }
}

fn attached(part: &Part) -> Subject {
    Subject::Attached { part: part.clone(), member: None }
}

fn document(admitted: &Admitted) -> &DocumentPart {
    admitted.parts[0].as_document().unwrap()
}

fn pages(first: usize, last: usize) -> Selection {
    Selection { pages: Some(Span::new(first, last)), ..Selection::default() }
}

fn claude() -> Route {
    Catalogue::builtin().route("anthropic/claude-sonnet-5-6").unwrap()
}

/// The prompt's blocks, with each image as `<image>`.
fn sent(request: &Assembled) -> String {
    let body: Value = serde_json::from_slice(&request.body).unwrap();
    let blocks = body["messages"][0]["content"].as_array().unwrap().iter();
    blocks.map(|block| block["text"].as_str().unwrap_or("<image>")).collect()
}

fn told(notices: &[attache_content::Notice], code: &str) -> String {
    let matching = notices.iter().filter(|notice| notice.code == code);
    matching.map(|notice| notice.message.as_str()).collect()
}

#[test]
fn a_long_document_opens_with_its_outline_and_reads_no_further_than_its_view() {
    let mut script = pdf(600);
    script.overview.outline = vec![Heading { level: 1, title: "Annex".into(), at: 590 }];
    let read = script.read.clone();
    let desk = Desk::new(script);
    let admitted = desk.attach("a.doc");
    let view = &document(&admitted).view;
    assert!(view.text().starts_with("[Outline]\n- page 590: Annex\n\n[Page 1]\np1 l1\n"));
    assert_eq!((view.extent.as_str(), view.next), ("pages 1-19 of 600", Some(pages(20, 600))));
    assert!(told(&admitted.notices, "part_shown").contains("pages 1-19 of 600"));

    let page = desk.view(&admitted.parts[0], pages(400, 400)).unwrap();
    assert!(document(&page.content).view.text().starts_with("[Page 400]\np400 l1\n"));
    assert!(read.lock().unwrap().iter().copied().eq((1..=20).chain([400])));
    assert_eq!(page.content.parts[0].references().count(), 0);
}

#[test]
fn a_match_names_the_page_and_line_that_read_takes() {
    let desk = Desk::new(pdf(30));
    let part = desk.attach("a.doc").parts.remove(0);
    assert_eq!(desk.find(attached(&part), "p27 l42$"), ["a.doc:page 27, line 42: p27 l42"]);
    let selection = Selection { lines: Some(Span::new(42, 42)), ..pages(27, 27) };
    let line = desk.view(&part, selection).unwrap().content;
    assert_eq!(document(&line).view.text(), "[Page 27]\np27 l42\n");
}

#[test]
fn nothing_outside_the_attached_range_is_read_found_or_exported() {
    let flowing = script(DocumentKind::Docx, ["p1 l1\np2 l1\np3 l1\n".to_owned()]);
    let second_line = Selection { lines: Some(Span::new(3, 3)), ..Selection::default() };
    for (script, beyond) in [(pdf(3), pages(3, 3)), (flowing, second_line)] {
        let desk = Desk::new(script);
        let admitted = desk.attach("a.doc:2");
        let store = desk.store.clone() as _;
        let (exported, text) =
            desk.project.admitter.without_original(&store, document(&admitted)).unwrap();
        assert!(!String::from_utf8_lossy(&text).contains("p3"));
        store.put(exported.text.unwrap().id, &text).unwrap();

        for part in [admitted.parts[0].clone(), Part::Document(exported)] {
            assert_refused(desk.view(&part, beyond), "invalid_range", "were attached");
            let found = desk.find(attached(&part), "l1$");
            assert!(matches!(&found[..], [only] if only.ends_with("p2 l1")), "{found:?}");
        }
    }
}

#[test]
fn model_and_user_are_both_told_what_is_left_out() {
    let mut script = script(DocumentKind::Pdf, vec!["words\n".to_owned(); 13]).with_pictures();
    script.sections[0].hidden.add(HiddenKind::CoveredText, 2);
    script.sections[1].gaps.push("a font could not be drawn".into());
    script.sections[2].text = format!("key ghp_{}\n", "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6");
    let desk = Desk::new(script);
    let admitted = desk.attach("a.doc");
    let request = sent(&desk.request(admitted.parts.clone(), &claude()).unwrap());
    for (code, words) in [
        ("hidden_left_out", "2 runs of covered text"),
        ("page_incomplete", "at page 2, a font could not be drawn"),
        ("secrets_masked", "at page 3, masked a GitHub token"),
        ("pictures_left_out", "at page 3, the picture is left out, since it would show a secret"),
        ("pictures_left_out", "at pages 12, 13, a picture is left out"),
    ] {
        assert!(told(&admitted.notices, code).contains(words), "{code}: {:?}", admitted.notices);
        assert!(request.contains(words), "{request}");
    }
    assert!(
        request.contains("[Page 2]\n[a.doc; page 2]\n<image>words\n") && !request.contains("ghp_")
    );
    assert_eq!(request.matches("<image>").count(), 10);
}

#[test]
fn a_scan_stops_where_its_pictures_do_and_needs_vision() {
    let desk = Desk::new(script(DocumentKind::Pdf, vec![String::new(); 30]).with_pictures());
    let admitted = desk.attach("a.doc");
    assert_eq!(document(&admitted).view.next, Some(pages(11, 30)));
    let blind = Route { vision: Some(false), ..claude() };
    assert_refused(desk.request(admitted.parts, &blind), "unsupported_capability", "no text");
}

#[test]
fn the_text_arrives_whatever_the_route_lacks() {
    let desk = Desk::new(pdf(40).with_pictures());
    let parts = desk.attach("a.doc").parts;
    let id = parts[0].id().unwrap().to_string();
    let full = desk.request(parts.clone(), &claude()).unwrap();
    assert!(sent(&full).contains(&id) && sent(&full).ends_with("with pages \"20-40\".]"));

    let blind = desk.request(parts.clone(), &Route { vision: Some(false), ..claude() }).unwrap();
    assert!(blind.images.is_empty() && sent(&blind).contains("p19 l100"));
    assert!(sent(&blind).contains("[a.doc; page 1 is not shown: this model does not take images]"));
    assert!(told(&blind.notices, "text_only").contains("a.doc"));

    let toolless = desk.request(parts.clone(), &Route { tools: false, ..claude() }).unwrap();
    assert!(!sent(&toolless).contains(&id));
    assert!(told(&toolless.notices, "part_shown").ends_with("attach it as a.doc:20-40"));

    let mut cramped = claude();
    cramped.limits.max_images = 4;
    let cramped = desk.request(parts, &cramped).unwrap();
    assert_eq!(cramped.images.len(), 4);
    assert_eq!(sent(&cramped).matches("no longer shown; to see it again").count(), 6);
}

#[test]
fn a_member_is_read_by_its_path_under_the_deny_list() {
    let members: &[(_, &[u8])] =
        &[("src/a.txt", b"one\ntwo\n"), (".env", b"two"), ("b.zip", b"PK\x03\x04")];
    let desk = Desk::new(script(DocumentKind::Zip, ["listing\n".to_owned()]).with_members(members));
    let archive = desk.project.write("a.zip", b"PK\x03\x04");
    assert!(
        desk.attach("a.zip/src/a.txt:2").parts[0]
            .to_text()
            .contains("(lines 2-2 of 2) -----\ntwo\n")
    );
    let mentioned =
        desk.project.admitter.prompt("see @a.zip/src/a.txt, please", Vec::new()).unwrap();
    assert_eq!(mentioned.parts[0].name().unwrap(), "a.zip/src/a.txt");
    assert_refused(desk.project.attach("a.zip/.env"), "denied_file", ".env");
    assert_refused(desk.project.attach("a.zip/a.txt"), "not_found", "a.zip/src/a.txt");
    desk.attach("a.zip/b.zip/b.zip/src/a.txt");
    assert_refused(
        desk.project.attach("a.zip/b.zip/b.zip/b.zip/src/a.txt"),
        "decoded_too_large",
        "3",
    );

    let found = desk.find(Subject::File(Attachment::path(archive)), "two");
    assert_eq!(found[0], "a.zip/src/a.txt:2: two");
    assert!(found.iter().all(|line| !line.contains(".env")));
}

#[test]
fn a_mail_brings_its_attachments_and_survives_one_that_is_refused() {
    let png = small_png(1);
    let members: &[(_, &[u8])] =
        &[("setup.bin", b"\0\x01\x02"), ("a.png", &png), ("b.txt", b"enclosed")];
    let desk =
        Desk::new(script(DocumentKind::Mail, ["Subject: hi\n".to_owned()]).with_members(members));
    let admitted = desk.attach("a.doc");
    assert!(told(&admitted.notices, "part_shown").contains("setup.bin is left out"));
    let blind = desk.request(admitted.parts.clone(), &Route { vision: Some(false), ..claude() });
    assert!(sent(&blind.unwrap()).contains("enclosed"));
    assert_eq!(desk.request(admitted.parts, &claude()).unwrap().images.len(), 1);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn following_next_gives_all_the_text_once_and_within_the_limits(
        sections in prop::collection::vec(prop::collection::vec("[a-zé]{0,20}|[a-zé]{150,400}", 0..12), 1..6),
        flows in any::<bool>(),
        max_bytes in 80usize..600,
        max_lines in 4usize..30,
    ) {
        let texts: Vec<String> =
            sections.iter().map(|lines| lines.iter().flat_map(|line| [line, "\n"]).collect()).collect();
        let script = match flows {
            true => script(DocumentKind::Docx, [texts.concat()]),
            false => script(DocumentKind::Pdf, texts.clone()),
        };
        let desk = Desk::within(script, TextLimits { max_bytes, max_lines });
        let part = desk.attach("a.doc").parts.remove(0);
        let mut letters = String::new();
        let mut next = Some(Selection::default());
        while let Some(selection) = next {
            let reading = desk.view(&part, selection).unwrap();
            let text = document(&reading.content).view.text();
            prop_assert!(text.len() <= max_bytes && text.lines().count() <= max_lines, "{text}");
            prop_assert_ne!(reading.next, next);
            letters.extend(text.lines().filter(|line| !line.starts_with('[')));
            next = reading.next;
        }
        prop_assert_eq!(letters, texts.concat().replace('\n', ""));
    }
}

#[test]
fn a_caption_arrives_where_its_picture_does_not() {
    let mut script = script(DocumentKind::Docx, ["before\nafter\n".to_owned()]);
    let duck = Figure { after_lines: 1, caption: Some("A duck".into()), is_needed: true };
    script.sections[0].figures.push(duck);
    let mut desk = Desk::new(script);
    desk.project = desk.project.with(Options { pictures: Pictures::None, ..Options::default() });
    let text = document(&desk.attach("a.doc")).view.text();
    assert_eq!(text, "before\n[Picture not shown: A duck]\nafter\n");
}

#[test]
fn pictures_give_way_evenly_and_to_a_small_context() {
    let desk = Desk::new(script(DocumentKind::Pdf, vec!["words\n".to_owned(); 5]).with_pictures());
    let parts = [desk.attach("a.doc").parts, desk.attach("a.doc").parts].concat();
    let mut cramped = claude();
    cramped.limits.max_images = 2;
    let request = desk.request(parts.clone(), &cramped).unwrap();
    let places = request.images.iter().map(|image| (image.position.part, image.picture));
    assert!(places.eq([(0, 4), (1, 4)]));

    let roomy = desk.request(parts.clone(), &claude()).unwrap();
    let text_bytes: usize = parts.iter().map(|part| part.to_text().len()).sum();
    let tokens = text_bytes as u64 / 4 + roomy.images.iter().map(|image| image.tokens).sum::<u64>();
    let small = desk.request(parts, &Route { context: Some(tokens), ..claude() }).unwrap();
    assert!(small.images.len() < roomy.images.len());
    assert!(told(&small.notices, "images_labelled").contains("pictures of a.doc"));
}
