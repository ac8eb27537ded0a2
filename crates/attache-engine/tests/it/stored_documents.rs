//! Documents in exports, collection, checks, detaching and compaction.

use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;

use attache_engine::content::document::{
    Document, DocumentKind, Figure, FigureId, FileBytes, Interrupt, Overview, ParseError, Parser,
    Section, Signature,
};
use attache_engine::content::{Attachment, AttachmentId, Explain, Remedy};
use attache_engine::{Detach, ExportContents, ProjectSettings, SessionQuery, Submission};
use attache_testkit::images::small_png;
use attache_testkit::provider::Answer;
use attache_testkit::{contains, files_below};
use serde_json::{Value, json};

use crate::rig::{Rig, assert_code};

const PAGES: usize = 60;
const HIDDEN: &str = "under the black box";

/// Reads a file whose pages lie between form feeds. What comes before the first is hidden.
#[derive(Debug)]
struct FormFeeds;

struct Pages(Vec<String>);

impl Parser for FormFeeds {
    fn open(
        &self,
        file: FileBytes,
        _: Signature,
        _: Interrupt,
    ) -> Result<Box<dyn Document>, ParseError> {
        let text = String::from_utf8_lossy(&file);
        Ok(Box::new(Pages(text.split('\x0c').skip(1).map(str::to_owned).collect())))
    }
}

impl Document for Pages {
    fn overview(&self) -> Overview {
        Overview::new(DocumentKind::Pdf, self.0.len())
    }

    fn read(&mut self, pages: RangeInclusive<usize>, _: usize) -> Result<Vec<Section>, ParseError> {
        let figure = Figure { after_lines: 0, caption: None, is_needed: true };
        let figures = if *pages.start() == 1 { vec![figure] } else { Vec::new() };
        Ok(vec![Section { text: self.0[pages.start() - 1].clone(), figures, ..Section::default() }])
    }

    fn draw(&mut self, figures: &[FigureId]) -> Vec<Result<Vec<u8>, ParseError>> {
        figures.iter().map(|_| Ok(small_png(7))).collect()
    }
}

/// More pages than a first view holds. The last has a password.
fn report() -> Vec<u8> {
    let filler = "Nothing of note.\n".repeat(100);
    let pages: String = (1..=PAGES).map(|page| format!("\x0cMarker {page}.\n{filler}")).collect();
    ["%PDF-1.7\n", HIDDEN, &pages, "ftp://me:", "hunter2@example.com\n"].concat().into_bytes()
}

/// A session that was given `file` as `argument`, which is then deleted.
async fn attached(file: &[u8], argument: &str) -> Rig {
    let mut rig = Rig::new("anthropic");
    let mut project = ProjectSettings::default();
    project.rules.conversion.parser = Some(Arc::new(FormFeeds));
    rig.reopen(|settings| settings.load_project = Arc::new(move |_| Ok(project.clone())));
    rig.write("report.pdf", file);
    let root = rig.engine.project();
    let attachment = Attachment::from_argument(root.join(argument).as_os_str());
    let prompt = rig.engine.workspace_at(root).unwrap().admitter.prompt("Read", vec![attachment]);
    assert_eq!(rig.send(Submission::new(prompt.unwrap())).await.unwrap().error, None);
    std::fs::remove_file(root.join("report.pdf")).unwrap();
    rig
}

fn export(rig: &Rig, contents: ExportContents) -> Vec<u8> {
    let mut document = Vec::new();
    rig.engine.export(&rig.session, contents, &mut document).unwrap();
    document
}

fn parsed(document: &[u8]) -> Value {
    serde_json::from_slice(document).unwrap()
}

/// The bytes of all its objects, one after another.
fn objects_in(document: &[u8]) -> Vec<u8> {
    let decode = |object: &Value| {
        let (_, data) = object["url"].as_str().unwrap().split_once(',').unwrap();
        base64_simd::STANDARD.decode_to_vec(data).unwrap()
    };
    parsed(document)["objects"].as_array().unwrap().iter().flat_map(decode).collect()
}

fn move_to_a_new_database(rig: &mut Rig) {
    let elsewhere = rig.folder.path().join("elsewhere");
    rig.reopen(|settings| settings.data_dir = elsewhere);
}

/// What the model is told after this call.
async fn result_of(rig: &Rig, tool: &str, arguments: Value) -> String {
    rig.provider.script([Answer::call(tool, arguments)]);
    rig.ask("Go on", &[]).await;
    let request = rig.provider.take_last();
    request.text.rsplit_once("Go on").unwrap().1.to_owned()
}

#[tokio::test]
async fn an_export_holds_the_whole_text_and_nothing_hidden() {
    let mut rig = attached(&report(), "report.pdf").await;
    let first_request = rig.provider.take_last();
    assert!(!first_request.text.contains("Marker 60."));
    let document = export(&rig, ExportContents::Visible);
    let objects = objects_in(&document);
    assert_eq!(parsed(&document)["version"], 2);
    assert!(contains(&objects, "Marker 60.") && contains(&objects, small_png(7)));
    assert!(!contains(&objects, HIDDEN) && !contains(&objects, "hunter2"));

    move_to_a_new_database(&mut rig);
    rig.engine.import(&*document).unwrap();
    assert_eq!(export(&rig, ExportContents::Visible), document);
    assert_eq!(export(&rig, ExportContents::Originals), document);
    assert_eq!(rig.engine.check().unwrap(), (2, Vec::new()));
    rig.ask("Again", &[]).await;
    let request = rig.provider.take_last();
    assert!(
        request.text.starts_with(&first_request.text) && request.images == first_request.images
    );
}

#[tokio::test]
async fn an_imported_document_can_be_searched_and_read_until_it_is_detached() {
    let mut rig = attached(&report(), "report.pdf").await;
    let document = export(&rig, ExportContents::Visible);
    move_to_a_new_database(&mut rig);
    rig.engine.import(&*document).unwrap();
    let id = AttachmentId::of(&report());
    let found = result_of(&rig, "grep", json!({ "pattern": "Marker 5[9]", "path": id })).await;
    assert!(found.contains("Marker 59."), "{found}");
    let last_page = json!({ "path": id, "pages": "60" });
    assert!(result_of(&rig, "read", last_page.clone()).await.contains("Marker 60."));

    let position = rig.engine.attachments(&rig.session).unwrap()[0].position;
    rig.engine.detach(&rig.session, &Detach::At(position)).unwrap();
    assert!(result_of(&rig, "read", last_page).await.contains("there is no attachment"));
}

#[tokio::test]
async fn an_export_holds_only_the_pages_that_were_attached() {
    let rig = attached(&report(), "report.pdf:3-4").await;
    let objects = objects_in(&export(&rig, ExportContents::Visible));
    assert!(contains(&objects, "Marker 4.") && !contains(&objects, "Marker 5."));
}

#[tokio::test]
async fn a_session_whose_project_is_gone_is_exported_with_its_text() {
    let rig = attached(&report(), "report.pdf").await;
    let gone = rig.folder.path().join("gone");
    std::fs::create_dir_all(gone.join(".git")).unwrap();
    rig.engine.move_session(&rig.session, &gone).unwrap();
    std::fs::remove_dir_all(gone).unwrap();
    assert!(contains(&objects_in(&export(&rig, ExportContents::Visible)), "Marker 60."));
}

#[tokio::test]
async fn originals_go_on_request_and_a_long_one_in_pieces() {
    let file = [b"%PDF-1.7\n".to_vec(), vec![b'%'; 3 << 20], report()].concat();
    let mut rig = attached(&file, "report.pdf").await;
    let document = export(&rig, ExportContents::Originals);
    let mut cut_short = parsed(&document);
    let pieces = cut_short["objects"].as_array_mut().unwrap();
    pieces.remove(pieces.iter().position(|piece| piece["more"] == true).unwrap() + 1);

    move_to_a_new_database(&mut rig);
    assert!(rig.engine.import(cut_short.to_string().as_bytes()).is_err());
    rig.engine.import(&*document).unwrap();
    assert!(std::fs::read(rig.object(&file).unwrap()).unwrap() == file);
    assert!(export(&rig, ExportContents::Originals) == document);
}

#[tokio::test]
async fn an_export_with_no_document_is_of_the_first_version() {
    let rig = Rig::new("anthropic");
    rig.ask("Look", &[&small_png(1)]).await;
    assert_eq!(parsed(&export(&rig, ExportContents::Originals))["version"], 1);
}

#[tokio::test]
async fn an_imported_document_must_be_what_its_part_says() {
    let mut rig = attached(&report(), "report.pdf").await;
    let sound = parsed(&export(&rig, ExportContents::Originals));
    let binary = b"\xff\xfe not text";
    let reference = json!({ "id": AttachmentId::of(binary), "bytes": binary.len() });
    let cases = [
        ("id", reference["id"].clone(), "invalid_document"),
        ("kind", json!("text"), "invalid_document"),
        ("reach", json!({ "start": 0, "end": 2 }), "invalid_document"),
        (
            "original",
            json!({ "id": AttachmentId::of(&report()), "bytes": 9 }),
            "reference_mismatch",
        ),
        ("text", reference.clone(), "reference_mismatch"),
        ("text", json!({ "id": AttachmentId::of(b"absent"), "bytes": 6 }), "missing_object"),
    ];
    move_to_a_new_database(&mut rig);
    for (field, value, code) in cases {
        let mut document = sound.clone();
        document["sessions"][0]["messages"][0]["parts"][0][field] = value;
        let url =
            format!("data:text/plain;base64,{}", base64_simd::STANDARD.encode_to_string(binary));
        document["objects"]
            .as_array_mut()
            .unwrap()
            .push(json!({ "id": reference["id"], "url": url }));
        assert_code(rig.engine.import(document.to_string().as_bytes()), code);
    }
    let unchecked_picture = sound.to_string().replace("data:image/png", "data:text/plain");
    assert_code(rig.engine.import(unchecked_picture.as_bytes()), "reference_mismatch");
    assert!(rig.engine.sessions(&SessionQuery::default()).unwrap().is_empty());
    assert!(files_below(&rig.settings.data_dir.join("attachments")).is_empty());
}

#[tokio::test]
async fn an_original_and_its_cache_last_as_long_as_its_session() {
    let rig = attached(&report(), "report.pdf").await;
    export(&rig, ExportContents::Visible);
    let files = || files_below(&rig.settings.data_dir.join("attachments"));
    let before = files();
    assert_eq!(before.len(), 3, "the file, a picture and the cached text");
    rig.engine.collect(Duration::ZERO).unwrap();
    assert_eq!(files(), before);
    rig.engine.delete_session(&rig.session).unwrap();
    rig.engine.collect(Duration::ZERO).unwrap();
    assert!(files().is_empty());
}

#[tokio::test]
async fn a_damaged_original_is_reported_and_detaching_it_lets_the_session_leave() {
    let rig = attached(&report(), "report.pdf").await;
    std::fs::write(rig.object(&report()).unwrap(), "altered").unwrap();
    let (_, problems) = rig.engine.check().unwrap();
    let [problem] = &problems[..] else { panic!("{problems:?}") };
    assert!(problem.code == "digest_mismatch" && problem.message.contains("report.pdf"));
    assert_code(
        rig.engine.export(&rig.session, ExportContents::Originals, &mut Vec::new()),
        "digest_mismatch",
    );

    let error = rig.engine.export(&rig.session, ExportContents::Visible, &mut Vec::new());
    let Some(Remedy::Detach { attachments, .. }) = error.unwrap_err().remedies().pop() else {
        panic!("there is no way on")
    };
    rig.engine.detach(&rig.session, &Detach::Named(attachments)).unwrap();
    assert_eq!(rig.engine.check().unwrap().1, []);
    for contents in [ExportContents::Visible, ExportContents::Originals] {
        assert_eq!(objects_in(&export(&rig, contents)), small_png(7));
    }
}

#[tokio::test]
async fn a_document_is_detached_by_name_and_not_with_the_images() {
    let rig = attached(&report(), "report.pdf").await;
    assert_eq!(rig.engine.detach(&rig.session, &Detach::AllImages).unwrap(), []);
    rig.ask("Again", &[]).await;
    assert!(rig.provider.take_last().text.contains("Marker 1."));
    rig.engine.detach(&rig.session, &Detach::Named(vec!["report.pdf".to_owned()])).unwrap();
    rig.ask("Again", &[]).await;
    let request = rig.provider.take_last();
    assert!(!request.text.contains("Marker 1.") && request.images.is_empty());
}

#[tokio::test]
async fn a_summary_is_made_from_the_start_of_a_view_and_keeps_the_id() {
    let rig = attached(&report(), "report.pdf").await;
    assert!(rig.provider.take_last().text.len() > 25_000);
    rig.engine.compact(&rig.session, None).await.unwrap();
    let request = rig.provider.take_one();
    assert!(request.text.len() < 10_000 && request.text.contains("Marker 1."));
    assert!(request.images.is_empty());
    rig.ask("Next", &[]).await;
    let listed = format!("[report.pdf is attachment {}]", AttachmentId::of(&report()));
    assert!(rig.provider.take_one().text.contains(&listed));
}
