//! Packs small files, and reads a document to its end.

use std::io::{Cursor, Write};

use attache_model::document::{Document, FigureId, ParseError, Section};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::support::open;

pub(crate) fn zipped(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (path, contents) in files {
        archive.start_file(path, SimpleFileOptions::default()).expect("the path is new");
        archive.write_all(contents).expect("memory takes it");
    }
    archive.finish().expect("memory takes it").into_inner()
}

pub(crate) fn square_png(side: u32) -> Vec<u8> {
    let mut file = Vec::new();
    let mut writer =
        png::Encoder::new(&mut file, side, side).write_header().expect("it has pixels");
    writer.write_image_data(&vec![128; (side * side) as usize]).expect("the pixels fit");
    writer.finish().expect("memory takes it");
    file
}

pub(crate) fn base64(file: &[u8]) -> String {
    base64_simd::STANDARD.encode_to_string(file)
}

pub(crate) fn opened(name: &str, file: &[u8]) -> (Box<dyn Document>, Vec<Section>) {
    let mut document = open(name, file).expect("it opens");
    let sections = document.read(1..=document.overview().sections, usize::MAX).expect("it reads");
    (document, sections)
}

pub(crate) fn only_section(name: &str, file: &[u8]) -> Section {
    let [section] = opened(name, file).1.try_into().expect("it has one section");
    section
}

pub(crate) fn refusal(name: &str, file: &[u8]) -> ParseError {
    open(name, file).err().expect("it is refused")
}

pub(crate) fn first_figure(document: &mut dyn Document, section: usize) -> Vec<u8> {
    document.draw(&[FigureId { section, index: 0 }]).remove(0).expect("it has a file")
}
