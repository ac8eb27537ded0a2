use std::collections::HashMap;
use std::sync::Mutex;

use attache_content::wire::{Catalogue, Route};
use attache_content::{
    Attachment, AttachmentId, Code, Conversation, Layout, ObjectStore, Options, Oversize, Packer,
    StoreError,
};
use attache_testkit::images::small_png;
use attache_testkit::{contains, files_below};

use crate::{Project, assert_refused};

/// Stands for a bucket or a table, with only the methods that a store must have.
#[derive(Default)]
struct Bucket(Mutex<HashMap<AttachmentId, Vec<u8>>>);

impl ObjectStore for Bucket {
    fn get(&self, id: AttachmentId) -> Result<Option<Vec<u8>>, StoreError> {
        Ok(self.0.lock().unwrap().get(&id).cloned())
    }

    fn put(&self, id: AttachmentId, bytes: &[u8]) -> Result<(), StoreError> {
        self.0.lock().unwrap().insert(id, bytes.to_vec());
        Ok(())
    }
}

fn claude() -> Route {
    Catalogue::builtin().route("anthropic/claude-sonnet-5-6").unwrap()
}

fn holds_image(body: &[u8], png: &[u8]) -> bool {
    contains(body, base64_simd::STANDARD.encode_to_string(png).as_bytes())
}

#[test]
fn a_file_becomes_a_request_with_nothing_written_to_the_project() {
    let project = Project::new();
    let file = project.write("a.png", small_png(1));
    let packer = Packer::new(&project.root).unwrap();
    let request = packer.request(&claude(), "What?", vec![Attachment::path(&file)]).unwrap();
    assert!(holds_image(&request.body, &small_png(1)));
    assert_eq!(files_below(&project.root), [file]);
}

#[test]
fn objects_go_to_the_embedders_store_and_are_checked_on_the_way_back() {
    let project = Project::new();
    project.write("a.png", small_png(1));
    let packer = Packer::with_store(project.admitter.clone(), Bucket::default());
    let conversation = Conversation::of(packer.prompt("See @a.png", Vec::new()).unwrap().parts);
    let route = claude();
    let assemble = || packer.assembler(&route).assemble(&conversation, &Layout::default());
    assert!(holds_image(&assemble().unwrap().body, &small_png(1)));

    packer.store().put(AttachmentId::of(&small_png(1)), &small_png(2)).unwrap();
    assert_refused(assemble(), "digest_mismatch", "a.png");
}

#[test]
fn a_request_tells_what_admission_left_out() {
    let project =
        Project::new().with(Options { oversize: Oversize::KeepEnd, ..Options::default() });
    project.write("long.log", "line\n".repeat(3000));
    let packer = Packer::with_store(project.admitter.clone(), Bucket::default());
    let request = packer.request(&claude(), "See @long.log", Vec::new()).unwrap();
    assert_eq!(request.notices[0].code, Code::TextTruncated);
}
