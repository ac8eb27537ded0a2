//! A document that imports can be exported, and the export imports too.

#![no_main]

use std::sync::LazyLock;

use attache_engine::{Engine, ExportContents, Settings};

static ENGINE: LazyLock<Engine> = LazyLock::new(|| {
    let folder = tempfile::tempdir().unwrap().keep();
    Engine::open(Settings::new(folder.join("data"), folder)).unwrap()
});

libfuzzer_sys::fuzz_target!(|document: &[u8]| {
    let Ok(session) = ENGINE.import(document) else { return };
    let mut export = Vec::new();
    ENGINE.export(&session, ExportContents::Originals, &mut export).unwrap();
    ENGINE.delete_session(&session).unwrap();
    ENGINE.delete_session(&ENGINE.import(&*export).unwrap()).unwrap();
});
